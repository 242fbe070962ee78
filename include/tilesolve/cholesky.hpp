#pragma once

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// Calls that return when their result is ready. Each works in place on one triangle.

namespace tilesolve {

/// What an inversion finds out on its way.
struct Inversion {
  double log_determinant = 0;   ///< of the original matrix
  double trace_of_inverse = 0;  ///< the sum of the result's diagonal
};

/// Replaces a triangle of the positive definite A by that triangle of its inverse, as one task
/// graph. Throws NotPositiveDefinite or Singular, and the triangle is then overwritten.
TILESOLVE_API Inversion invert(const Matrix& a, Uplo uplo = Uplo::Lower);

/// A positive definite matrix in factored form.
class TILESOLVE_API Cholesky {
 public:
  /// It cannot be copied, since inverse() would leave the copy with no factor.
  Cholesky(Cholesky&&) = default;
  Cholesky& operator=(Cholesky&&) = default;

  /// Replaces B by the solution of A X = B.
  void solve(const Matrix& b) const;

  [[nodiscard]] double log_determinant() const;

  /// Replaces the factor by the same triangle of the inverse, and returns that matrix.
  Matrix inverse() &&;

 private:
  friend struct detail::Internals;

  Cholesky(Matrix factor, Uplo uplo, double log_determinant);

  Matrix factor_;
  Uplo uplo_;
  double log_determinant_;
};

/// Factors A in place. Throws NotPositiveDefinite, and the triangle is then overwritten.
TILESOLVE_API Cholesky cholesky(const Matrix& a, Uplo uplo = Uplo::Lower);

}  // namespace tilesolve
