#pragma once

#include <vector>

#include "tilesolve/jitter.hpp"
#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// Calls that return when their result is ready. Each works in place on the triangle that `uplo`
// names. None reads the other, and only full_inverse() writes it.
// With a jitter, every result is that of the matrix with the jitter added.

namespace tilesolve {

/// What an inversion finds out on its way.
struct Inversion {
  double log_determinant = 0;   ///< of the original matrix
  double trace_of_inverse = 0;  ///< the sum of the inverse's diagonal
};

struct JitteredInversion : Inversion {
  double jitter = 0;  ///< what was added to the diagonal
};

/// Replaces a triangle of the positive definite A by that triangle of its inverse, as one task
/// graph. Throws NotPositiveDefinite or Singular, and the triangle is then overwritten.
/// @param[in,out] a N x N. Its triangle is overwritten by that of the inverse.
TILESOLVE_API Inversion invert(const Matrix& a, Uplo uplo = Uplo::Lower);
TILESOLVE_API JitteredInversion invert(const Matrix& a, Uplo uplo, const Jitter& jitter);

/// A positive definite matrix in factored form.
class TILESOLVE_API Cholesky {
 public:
  /// It cannot be copied, since inverse() would leave the copy with no factor.
  Cholesky(Cholesky&&) = default;
  Cholesky& operator=(Cholesky&&) = default;

  /// Adopts a factor that was made elsewhere, as by a batch. Its diagonal must be positive.
  /// @param[in] factor N x N. Its triangle is L or U, and the result goes on using it.
  static Cholesky from_factor(const Matrix& factor, Uplo uplo = Uplo::Lower);
  /// For such a factor: tells the context's warning handler if A is singular to within rounding.
  void warn_if_singular() const;

  /// Replaces B by the solution of A X = B.
  /// @param[in,out] b N x K, overwritten by X.
  void solve(const Matrix& b) const;

  /// Replace B by inv(L) B, and by L B, where A = L L^H whichever triangle is stored.
  /// @param[in,out] b N x K, overwritten.
  void whiten(const Matrix& b) const;
  void unwhiten(const Matrix& b) const;

  /// The factor of [A cross; cross^H corner], in O(N^2 K). This one is unharmed, also if that is
  /// not positive definite: NotPositiveDefinite then counts all N + K rows.
  /// @param[in] cross N x K.
  /// @param[in] corner K x K, given by the same triangle as A was.
  /// @param jitter A fixed one, for the corner alone, and the result's jitter(). To go on as A
  /// began, give it A's amount.
  [[nodiscard]] Cholesky extend(const Matrix& cross, const Matrix& corner,
                                const Jitter& jitter = {}) const;
  /// The same in a matrix of the caller's, which the result goes on using. NotPositiveDefinite and
  /// InvalidArgument leave it unchanged.
  /// @param[out] extended N + K square. Its triangle is overwritten. It is apart from this factor,
  /// or else wraps the same array with the same leading dimension, which saves the copy.
  [[nodiscard]] Cholesky extend(const Matrix& cross, const Matrix& corner, const Matrix& extended,
                                const Jitter& jitter = {}) const;

  [[nodiscard]] double log_determinant() const;
  /// What was added to the diagonal.
  [[nodiscard]] double jitter() const;

  /// Estimates 1 / (|A| |inv(A)|) in the 1-norm, as LAPACK's pocon does, given |A|. O(N^2).
  /// @param norm_of_a The 1-norm of the matrix that this object stands for, with any jitter. If it
  /// has overflowed, it is estimated.
  [[nodiscard]] double rcond(double norm_of_a) const;
  /// The same, with |A| estimated from the factor too.
  [[nodiscard]] double rcond() const;
  /// The same for A scaled to a unit diagonal. Units do not change it, and the relative error of a
  /// result is up to about eps over it.
  [[nodiscard]] double scaled_rcond() const;

  /// Replaces the factor by the same triangle of the inverse, and returns that matrix.
  Matrix inverse() &&;
  /// Both triangles: in the factor's matrix if that stores them, and otherwise in a new one.
  Matrix full_inverse() &&;

  /// N real values, in half the work of inverse(). The first overwrites the factor, and the second
  /// works on a copy.
  [[nodiscard]] std::vector<double> inverse_diagonal() &&;
  [[nodiscard]] std::vector<double> inverse_diagonal() const&;

 private:
  friend struct detail::SolverInternals;

  Cholesky(Matrix factor, Uplo uplo, double log_determinant, double jitter);

  Matrix factor_;
  Uplo uplo_;
  double log_determinant_;
  double jitter_;
};

/// Factors A in place. Throws NotPositiveDefinite, and the triangle is then overwritten.
/// @param[in,out] a N x N. Its triangle is overwritten by L or U, and the result goes on using it.
TILESOLVE_API Cholesky cholesky(const Matrix& a, Uplo uplo = Uplo::Lower);
TILESOLVE_API Cholesky cholesky(const Matrix& a, Uplo uplo, const Jitter& jitter);

/// Replaces a triangle of A by the Cholesky factor of its inverse: inv(A) = U^H U, or L L^H. The
/// result stands for inv(A), but for its jitter(), which is what was added to A. Elimination runs
/// from the last row up, and NotPositiveDefinite names the row of A at which that fails.
/// @param[in,out] a N x N. Its triangle is overwritten, and the result goes on using it.
TILESOLVE_API Cholesky factor_of_inverse(const Matrix& a, Uplo uplo = Uplo::Upper,
                                         const Jitter& jitter = {});

/// How a mixed-precision solve went.
struct MixedSolution {
  /// Of the refinement, which are counted also if it gave up.
  Index iterations = 0;
  /// Whether it gave up, and factored A in place in A's own precision.
  bool fell_back = false;
  /// What was added to the diagonal.
  double jitter = 0;
};

/// Replaces B by the solution of A X = B. It factors a single-precision copy of A, with products in
/// half precision where the hardware has them, and refines X to the backward error of A's own
/// precision. Unless it falls back, A changes only by the jitter. If it throws
/// NotPositiveDefinite, B is unchanged. Where a GPU is faster without refinement, Arithmetic::Auto
/// factors a copy in A's own precision, with no iterations.
/// @param[in,out] a N x N. If the call falls back, its triangle is overwritten by the factor.
/// @param[in,out] b N x K, overwritten by X.
TILESOLVE_API MixedSolution solve_mixed(const Matrix& a, const Matrix& b, Uplo uplo = Uplo::Lower,
                                        const Jitter& jitter = {});

}  // namespace tilesolve
