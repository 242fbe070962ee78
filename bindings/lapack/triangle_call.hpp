#pragma once

#include <limits>
#include <optional>

#include "bindings/lapack/arrays.hpp"
#include "tilesolve/cholesky.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::lapack {

/// A call of a positive definite or triangular routine.
class TriangleCall {
 public:
  TriangleCall(const Request& request, Arrays arrays)
      : request_(request),
        arrays_(arrays),
        uplo_(upper_case(request.uplo) == 'L' ? Uplo::Lower : Uplo::Upper),
        diag_(upper_case(request.diag) == 'U' ? Diag::Unit : Diag::NonUnit) {}

  /// Returns `info`, or nothing for a matrix that LAPACK accepts and the library does not.
  [[nodiscard]] std::optional<int> run() const {
    const Matrix a = arrays_.a();
    switch (request_.routine) {
      case Routine::potrf:
        return factor([&] { cholesky(a, uplo_); });
      case Routine::posv:
        return factor([&] { posv(uplo_, a, arrays_.b()); });
      case Routine::potri:
        return invert([&] { potri(uplo_, a); });
      case Routine::trtri:
        return invert([&] { trtri(uplo_, diag_, a); });
      case Routine::potrs:
        potrs(uplo_, a, arrays_.b());
        break;
      default:
        lauum(uplo_, a);
    }
    arrays_.wait();
    return 0;
  }

  /// Fills the results with NaN, since many programs do not look at `info`.
  void fill_with_nan() const {
    arrays_.fill_b_with_nan();
    if (request_.only_solves()) return;
    const Index skipped = diag_ == Diag::Unit ? 1 : 0;
    for (Index j = 0; j < request_.n; ++j) {
      for (Index i = j + skipped; i < request_.n; ++i) {
        uplo_ == Uplo::Lower ? arrays_.set_a_to_nan(i, j) : arrays_.set_a_to_nan(j, i);
      }
    }
  }

 private:
  template <class Start>
  [[nodiscard]] std::optional<int> factor(Start start) const {
    const auto is_infinite = [](std::complex<double> entry) {
      return std::real(entry) == std::numeric_limits<double>::infinity();
    };
    if (arrays_.first_on_diagonal(is_infinite) != 0) return std::nullopt;
    try {
      start();
      arrays_.wait();
    } catch (const NotPositiveDefinite& error) {
      return static_cast<int>(error.info());
    }
    return 0;
  }

  template <class Start>
  [[nodiscard]] std::optional<int> invert(Start start) const {
    if (diag_ == Diag::NonUnit) {
      if (const int info = arrays_.first_zero_on_diagonal(); info != 0) return info;
      if (!arrays_.has_finite_diagonal()) return std::nullopt;
    }
    start();
    try {
      arrays_.wait();
    } catch (const Singular&) {
      // The inverse has overflowed, which is no error in LAPACK.
    }
    return 0;
  }

  const Request& request_;
  Arrays arrays_;
  Uplo uplo_;
  Diag diag_;
};

}  // namespace tilesolve::lapack
