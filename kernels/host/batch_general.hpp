#pragma once

#include <utility>

#include "kernels/batch/dependence.hpp"
#include "kernels/batch/pivots.hpp"
#include "kernels/host/batch_parts.hpp"
#include "kernels/host/columns.hpp"

namespace tilesolve::detail::host {

/// A routine on one general matrix of a batch.
template <Element T>
class General {
 public:
  General(const BatchCall& call, Index matrix, const Scratch<T>& scratch)
      : call_(call),
        matrix_(matrix),
        n_(call.n),
        scratch_(scratch),
        lu_{scratch.factors, 1, n_, n_, static_cast<int>(n_)},
        result_(matrix_of<T>(call.result, matrix, call.result_rows(), call.result_cols())) {}

  Finding run() {
    if (!load()) return {Failure::of(Flaw::not_finite)};
    Columns<T> kernels;
    panels::getrf(kernels, LuPanel(Stored(lu_).view, scratch_.ipiv), tuning::host_lu_strip);
    const batch::LuPivots pivots =
        batch::scan_pivots(batch::Alone{}, call_, lu_, scratch_.ipiv, Index{0});
    if (const Failure failure = pivots.failure(call_)) return {failure};

    if (call_.routine == BatchRoutine::LogDeterminant) {
      batch::write_determinant(pivots, result_);
    } else if (const Failure overflow = solve()) {
      return {overflow};
    }
    if (!pivots.is_suspect(call_)) return {};
    return batch::judge_general(batch::Alone{}, call_, lu_, scratch_.scales, scratch_.vectors);
  }

 private:
  [[nodiscard]] bool load() const {
    const Strided<T> a = matrix_of<T>(call_.a, matrix_, n_, n_);
    bool are_finite = true;
    for_each_in(lu_, [&](Index i, Index j) { are_finite &= is_finite(lu_(i, j) = a(i, j)); });
    return are_finite;
  }

  [[nodiscard]] Failure solve() const {
    if (!call_.solves()) for_each_in(result_, [&](Index i, Index j) { result_(i, j) = i == j; });
    const Strided<T> b = call_.solves() ? matrix_of<T>(call_.b, matrix_, n_, call_.nrhs) : result_;
    const bool overflows = solve_watching(b, result_, scratch_.was_finite, [&] {
      for (Index i = 0; i < n_; ++i) {
        if (scratch_.ipiv[i] == i) continue;
        for (Index j = 0; j < b.cols; ++j) std::swap(result_(i, j), result_(scratch_.ipiv[i], j));
      }
      substitute(Part::Lower);
      substitute(Part::Upper);
    });
    return overflows ? call_.overflow() : Failure{};
  }

  void substitute(Part part) const {
    const bool is_unit = part == Part::Lower;
    if (n_ * result_.cols <= tuning::most_plain_unknowns) {
      const batch::Triangle<T> t{lu_, part, is_unit ? Diagonal::ones : Diagonal::plain};
      return by_columns(result_, scratch_.vectors,
                        [&](T* vector) { batch::substitute(batch::Alone{}, t, vector); });
    }
    const Stored<T> x(result_);
    Blas<T>::trsm({.part = part,
                   .side = x.is_transposed ? Side::Right : Side::Left,
                   .diag = is_unit ? Diag::Unit : Diag::NonUnit},
                  Stored(lu_).view.with(x.is_transposed ? Op::Trans : Op::NoTrans), x.view);
  }

  const BatchCall& call_;
  Index matrix_;
  Index n_;
  const Scratch<T>& scratch_;
  Strided<T> lu_;
  Strided<T> result_;
};

}  // namespace tilesolve::detail::host
