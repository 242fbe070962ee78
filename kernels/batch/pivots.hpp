#pragma once

#include <cmath>

#include "kernels/number.hpp"
#include "kernels/strided.hpp"
#include "tiles/core/batch_call.hpp"

// What the diagonal of an LU factorization tells, on the host and the GPU.

namespace tilesolve::detail::batch {

/// Of some of the pivots. Threads can each take a share, and add theirs up.
struct LuPivots {
  /// The first bad one. Its column is 1 if the pivot is zero, and 0 if it is not finite.
  Failure first_bad{};
  double largest = 0;
  double smallest = HUGE_VAL;
  /// Beside its column's entry in the top row.
  bool has_small = false;
  /// Of their product, if the routine asks for it.
  Cartesian<double> sign = 1;
  double logarithm = 0;

  friend TILESOLVE_HOST_DEVICE LuPivots operator+(LuPivots a, const LuPivots& b) {
    a.first_bad.merge(b.first_bad);
    return {a.first_bad,
            std::fmax(a.largest, b.largest),
            std::fmin(a.smallest, b.smallest),
            a.has_small || b.has_small,
            a.sign * b.sign,
            a.logarithm + b.logarithm};
  }

  [[nodiscard]] constexpr bool has_zero() const { return first_bad && first_bad.col() == 1; }
  /// A determinant may be zero.
  [[nodiscard]] constexpr Failure failure(const BatchCall& call) const {
    return has_zero() && call.routine == BatchRoutine::LogDeterminant ? Failure{} : first_bad;
  }
  /// Whether the matrix may be singular to within rounding.
  [[nodiscard]] constexpr bool is_suspect(const BatchCall& call) const {
    return call.judges() && !first_bad && (has_small || smallest < call.small_pivot * largest);
  }
};

/// This thread's share. `ipiv` counts from `first_row`.
template <class Team, class T, class Row>
TILESOLVE_HOST_DEVICE LuPivots scan_pivots(Team team, const BatchCall& call, const Strided<T>& lu,
                                           const Row* ipiv, Row first_row) {
  LuPivots found;
  for (int j = team.rank; j < lu.cols; j += team.size) {
    const Entry pivot = to_entry(lu(j, j));
    const double size = magnitude(pivot);
    LuPivots one{{}, size, size, size < call.small_pivot * magnitude_of(lu(0, j))};
    if (size == 0 || !std::isfinite(size)) {
      one.first_bad = Failure::of(Flaw::pivot, j, size == 0 ? 1 : 0);
    } else if (call.routine == BatchRoutine::LogDeterminant) {
      one.sign = Cartesian(pivot.real, pivot.imag) / (ipiv[j] == first_row + j ? size : -size);
      one.logarithm = std::log(size);
    }
    found = found + one;
  }
  return found;
}

template <class T>
TILESOLVE_HOST_DEVICE void write_determinant(const LuPivots& pivots, const Strided<T>& result) {
  const Cartesian<double> sign = pivots.has_zero() ? 0 : pivots.sign / magnitude_of(pivots.sign);
  result(0, 0) = from_parts<T>(sign.re + 0, sign.im + 0);  // the sum clears a minus from a zero
  result(1, 0) = from_parts<T>(pivots.has_zero() ? -HUGE_VAL : pivots.logarithm, 0);
}

}  // namespace tilesolve::detail::batch
