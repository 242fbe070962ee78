#pragma once

#include <optional>
#include <vector>

#include "bindings/lapack/arrays.hpp"
#include "tiles/core/ipiv.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/lu.hpp"

namespace tilesolve::lapack {

/// A call of an LU routine. Its members mean what TriangleCall's do.
class GeneralCall {
 public:
  GeneralCall(const Request& request, Arrays arrays) : request_(request), arrays_(arrays) {}

  [[nodiscard]] std::optional<int> run() const {
    const Matrix a = arrays_.a();
    if (request_.routine == Routine::getrf) return factor(a);
    if (request_.routine == Routine::gesv) {
      // Not the library's gesv, which stops at a NaN pivot where LAPACK's goes on.
      const Matrix b = arrays_.b();
      const int info = factor(a);
      if (info == 0) solve(Op::NoTrans, a, b);
      return info;
    }
    // LAPACK also takes a swap with an earlier row, which the library does not.
    if (detail::first_invalid_pivot(pivots(), request_.n)) return std::nullopt;
    if (request_.routine == Routine::getri) return invert(a);
    solve(op(), a, arrays_.b());
    return 0;
  }

  void fill_with_nan() const {
    arrays_.fill_b_with_nan();
    if (request_.only_solves()) return;
    for (Index j = 0; j < request_.n; ++j) {
      for (Index i = 0; i < request_.m; ++i) arrays_.set_a_to_nan(i, j);
    }
    // A program that goes on will index rows by these.
    if (request_.routine == Routine::getri) return;
    for (Index i = 0; i < request_.order(); ++i) request_.set_pivot(i, i + 1);
  }

 private:
  [[nodiscard]] Op op() const {
    const char trans = upper_case(request_.trans);
    if (trans == 'N') return Op::NoTrans;
    return trans == 'T' ? Op::Trans : Op::ConjTrans;
  }

  [[nodiscard]] std::vector<Index> pivots() const {
    std::vector<Index> rows(request_.n);
    for (Index i = 0; i < request_.n; ++i) rows[i] = request_.pivot(i);
    return rows;
  }

  [[nodiscard]] int factor(const Matrix& a) const {
    std::vector<Index> ipiv(request_.order());
    try {
      getrf(a, ipiv);
    } catch (const Singular&) {
      // The factors are finished. In LAPACK only a zero counts, and a NaN may come before it.
    }
    arrays_.wait();
    for (Index i = 0; i < request_.order(); ++i) request_.set_pivot(i, ipiv[i]);
    return arrays_.first_zero_on_diagonal();
  }

  void solve(Op op, const Matrix& factors, const Matrix& b) const {
    try {
      getrs(op, factors, pivots(), b);
    } catch (const Singular&) {
      // The solution is not finite, which is no error in LAPACK.
    }
  }

  [[nodiscard]] std::optional<int> invert(const Matrix& factors) const {
    if (const int info = arrays_.first_zero_on_diagonal(); info != 0) return info;
    if (!arrays_.has_finite_diagonal()) return std::nullopt;
    try {
      getri(factors, pivots());
    } catch (const Singular&) {
      // The inverse is not finite, which is no error in LAPACK.
    }
    arrays_.wait();
    return 0;
  }

  const Request& request_;
  Arrays arrays_;
};

}  // namespace tilesolve::lapack
