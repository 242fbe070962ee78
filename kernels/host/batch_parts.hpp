#pragma once

#include <algorithm>

#include "kernels/batch/checks.hpp"
#include "kernels/carver.hpp"
#include "kernels/strided.hpp"
#include "kernels/tuning.hpp"

// What the host's batched routines share.

namespace tilesolve::detail::host {

/// As BLAS sees a matrix: itself, or if its rows are contiguous, its transpose.
template <class T>
struct Stored {
  explicit Stored(const Strided<T>& a) : is_transposed(a.row_stride != 1) {
    const Strided<T> seen = a.transposed_if(is_transposed);
    view = {.data = reinterpret_cast<std::byte*>(a.data),
            .ld = std::max(seen.col_stride, seen.rows),
            .rows = seen.rows,
            .cols = seen.cols,
            .type = to_element_type(precision_of<T>)};
  }

  [[nodiscard]] Part lower() const { return is_transposed ? Part::Upper : Part::Lower; }

  bool is_transposed;
  View view;
};

/// Calls `visit(i, j)` along the contiguous direction.
template <class T, class Visitor>
void for_each_in(const Strided<T>& a, Visitor visit) {
  const bool runs_down = a.runs_down();
  const Strided<T> lines = a.transposed_if(!runs_down);
  for (Index line = 0; line < lines.cols; ++line) {
    for (Index k = 0; k < lines.rows; ++k) runs_down ? visit(k, line) : visit(line, k);
  }
}

/// Calls `visit(i, j)` under the diagonal, in the columns from `begin` up to `end`. It goes by
/// squares, so that it may reach across the diagonal too without leaving the cache.
template <class Visitor>
void for_each_below(Index n, Index begin, Index end, Visitor visit) {
  constexpr Index side = tuning::host_transposed_square;
  for (Index top = begin; top < n; top += side) {
    const Index bottom = std::min(top + side, n);
    for (Index j = begin; j < std::min(end, bottom); ++j) {
      for (Index i = std::max(top, j + 1); i < bottom; ++i) visit(i, j);
    }
  }
}

/// Checks those columns of A's lower triangle, if the call says so, and copies them to the target,
/// if it has data. The diagonal's imaginary part is dropped.
template <class T, class Scale>
Failure load_columns(const BatchCall& call, const Strided<T>& a, const Scale* scales, Index begin,
                     Index end, const Strided<T>& target) {
  using R = RealOf<T>;
  Failure failure;
  const auto check = [&, tolerance = static_cast<R>(call.tolerance)](Index i, Index j) {
    const Flaw flaw =
        batch::flaw_of_pair(a(i, j), a(j, i), static_cast<R>(scales[i] * scales[j]), tolerance);
    if (flaw != Flaw::none) [[unlikely]]
      failure.merge(Failure::of(flaw, i, j));
  };
  if (call.checks_symmetry()) {
    for_each_below(a.rows, begin, end, check);
    for (Index j = begin; j < end; ++j) check(j, j);
  }
  if (target.data == nullptr) return failure;
  for_each_below(a.rows, begin, end, [&](Index i, Index j) { target(i, j) = a(i, j); });
  for (Index j = begin; j < end; ++j) target(j, j) = real_part(a(j, j));
  return failure;
}

/// Replaces B by the solutions that `solve(x)` finds in place, and says if one has overflowed.
/// `was_finite` has room for each column.
template <class T, class Solve>
bool solve_watching(const Strided<T>& b, const Strided<T>& x, bool* was_finite, Solve solve) {
  std::fill_n(was_finite, x.cols, true);
  for_each_in(x, [&](Index i, Index j) {
    x(i, j) = b(i, j);
    if (!is_finite(x(i, j))) was_finite[j] = false;
  });
  solve();
  bool overflows = false;
  for_each_in(x, [&](Index i, Index j) { overflows |= !is_finite(x(i, j)) && was_finite[j]; });
  return overflows;
}

/// Calls `solve(vector)` on a contiguous copy of each column.
template <class T, class Solve>
void by_columns(const Strided<T>& x, T* vector, Solve solve) {
  for (Index j = 0; j < x.cols; ++j) {
    for (Index i = 0; i < x.rows; ++i) vector[i] = x(i, j);
    solve(vector);
    for (Index i = 0; i < x.rows; ++i) x(i, j) = vector[i];
  }
}

/// A thread's memory, for one matrix at a time.
template <class T>
struct Scratch {
  Scratch(const BatchCall& call, std::byte* memory) {
    constexpr Index cache_line = 64;
    Carver carver(memory, cache_line);
    factors = carver.take<T>(call.is_copied_on_host() ? call.n * call.n : 0);
    vectors = carver.take<T>(3 * call.n);
    scales = carver.take<RealOf<T>>(call.n);
    ipiv = carver.take<Index>(call.n);
    was_finite = carver.take<bool>(call.result_cols());
    bytes = carver.bytes();
  }

  std::size_t bytes;
  T* factors;
  T* vectors;
  RealOf<T>* scales;
  Index* ipiv;
  bool* was_finite;
};

}  // namespace tilesolve::detail::host
