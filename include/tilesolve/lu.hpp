#pragma once

#include <complex>
#include <span>
#include <vector>

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// LU of general matrices, in LAPACK's storage. Each call returns when its result is ready.
// `ipiv` is LAPACK's too: min(M, N) entries, of which the i-th is the row that was swapped with
// row i, both counted from 1.

namespace tilesolve {

enum class Pivoting {
  Partial,
  /// Stable only for some matrices, such as diagonally dominant ones. `ipiv` gets 1, 2, 3 and so
  /// on.
  None,
};

/// sign * exp(log_magnitude), which is 0 * exp(-infinity) for a singular matrix.
struct Determinant {
  /// 1 or -1, or for a complex matrix any number of magnitude 1.
  std::complex<double> sign = 1;
  double log_magnitude = 0;
};

/// Factors P A = L U in place, for any shape. If a pivot is zero or not finite, it finishes as
/// LAPACK does, and then throws Singular with the first such column.
/// @param[in,out] a M x N, overwritten by U, and under it by L without its unit diagonal.
/// @param[out] ipiv min(M, N) entries, on the host.
TILESOLVE_API void getrf(const Matrix& a, std::span<Index> ipiv,
                         Pivoting pivoting = Pivoting::Partial);

/// Replaces B by the solution of op(A) X = B, given getrf's results. A zero pivot gives infinities
/// or NaNs, as in LAPACK. If a subnormal one does, this throws Singular.
/// @param[in] factors N x N.
/// @param[in] ipiv N entries.
/// @param[in,out] b N x K, overwritten by X.
TILESOLVE_API void getrs(Op op, const Matrix& factors, std::span<const Index> ipiv,
                         const Matrix& b);

/// getrf and getrs. If getrf throws, B is unchanged.
/// @param[in,out] a N x N, overwritten by its factors.
/// @param[out] ipiv N entries.
/// @param[in,out] b N x K, overwritten by X.
TILESOLVE_API void gesv(const Matrix& a, std::span<Index> ipiv, const Matrix& b);

/// Replaces getrf's factors by the inverse of A. Throws Singular if a pivot is zero or not finite,
/// with the factors unchanged, or if the inverse is not finite.
/// @param[in,out] factors N x N, overwritten by the inverse.
/// @param[in] ipiv N entries.
TILESOLVE_API void getri(const Matrix& factors, std::span<const Index> ipiv);

/// Of A, given getrf's results, or NaN if a pivot is not finite. Without pivoting, a zero pivot
/// does not show that A is singular.
/// @param[in] factors N x N.
/// @param[in] ipiv N entries.
TILESOLVE_API Determinant log_determinant(const Matrix& factors, std::span<const Index> ipiv);

/// A square matrix in factored form.
class TILESOLVE_API Lu {
 public:
  /// Factors A in place. Throws Singular, and A is then overwritten.
  /// @param[in,out] a N x N, overwritten by its factors, and the object goes on using it.
  explicit Lu(const Matrix& a, Pivoting pivoting = Pivoting::Partial);
  /// It cannot be copied, since inverse() would leave the copy with no factors.
  Lu(Lu&&) = default;
  Lu& operator=(Lu&&) = default;

  /// Adopts getrf's results. Throws Singular if a pivot is zero or not finite.
  /// @param[in] factors N x N, and the result goes on using it.
  /// @param[in] ipiv N entries.
  static Lu from_factors(const Matrix& factors, std::span<const Index> ipiv);

  /// Replaces B by the solution of op(A) X = B.
  /// @param[in,out] b N x K, overwritten by X.
  void solve(const Matrix& b, Op op = Op::NoTrans) const;

  [[nodiscard]] const std::vector<Index>& ipiv() const { return ipiv_; }
  [[nodiscard]] Determinant log_determinant() const;
  /// Estimates 1 / (|A| |inv(A)|) in the 1-norm, as LAPACK's gecon does, given |A|. O(N^2).
  /// @param norm_of_a The 1-norm of A, taken before it was factored. If it has overflowed, it is
  /// estimated.
  [[nodiscard]] double rcond(double norm_of_a) const;
  /// A rougher estimate that the units of A's rows and columns do not change. Where it is small,
  /// the relative error of a result is about eps over it.
  [[nodiscard]] double scaled_rcond() const;

  /// Replaces the factors by the inverse, and returns that matrix.
  Matrix inverse() &&;

 private:
  Lu(Matrix factors, std::span<const Index> ipiv);

  Matrix factors_;
  std::vector<Index> ipiv_;
};

}  // namespace tilesolve
