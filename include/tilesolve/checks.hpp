#pragma once

#include <span>

#include "tilesolve/matrix.hpp"
#include "tilesolve/source.hpp"
#include "tilesolve/types.hpp"

// Scaled residuals, in infinity norms, with eps the unit roundoff. They run where the matrices
// are, and take A from its source a few columns at a time. `a` is the source of the original
// matrix, and `uplo` the triangle that holds the result. No argument is changed, and products are
// native whatever the context's arithmetic.

namespace tilesolve {

/// A result is good if its ratio is under 30. NaN is not.
constexpr bool ratio_passes(double ratio) { return ratio < 30; }

/// |v - A (X v)| / (sqrt(N) |A| |X| eps), the largest over a few vectors v of +1 and -1. O(N^2).
/// @param[in] inverse X, N x N.
TILESOLVE_API double inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse);

/// |I - A X| / (sqrt(N) |A| |X| eps). O(N^3).
/// @param[in] inverse X, N x N.
TILESOLVE_API double full_inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse);

/// Solves A x = b with potrf's factor, for b of +1 and -1, and gives
/// |b - A x| / (sqrt(N) |A| |x| eps). O(N^2).
/// @param[in] factor N x N.
TILESOLVE_API double solve_ratio(const Source& a, Uplo uplo, const Matrix& factor);

/// The same for a given X and B, and the largest over their columns.
/// @param[in] x,b N x K.
TILESOLVE_API double solution_ratio(const Source& a, const Matrix& x, const Matrix& b);

/// inverse_ratio, of the X whose factor factor_of_inverse gave. |X| is estimated.
/// @param[in] factor N x N.
TILESOLVE_API double inverse_factor_ratio(const Source& a, Uplo uplo, const Matrix& factor);

/// |A v - P^T L U v| / (sqrt(N) |A| eps), from getrf's results, for a few vectors of +1 and -1.
/// @param[in] factors M x N.
/// @param[in] ipiv min(M, N) entries.
TILESOLVE_API double lu_ratio(const GeneralSource& a, const Matrix& factors,
                              std::span<const Index> ipiv);

// As in LAPACK's tests, a general inverse is judged from the left, where its residual is small.
// In the next two, |A| is the 1-norm, and the norm of another matrix is the length of its longest
// column: with X's 1-norm, any large X would pass in single precision.

/// |v^H - (v^H X) A| / (sqrt(N) |A| |X| eps), for a few vectors of +1 and -1. O(N^2).
/// @param[in] inverse X, N x N.
TILESOLVE_API double general_inverse_ratio(const GeneralSource& a, const Matrix& inverse);

/// |I - X A| / (sqrt(N) |A| |X| eps). O(N^3).
/// @param[in] inverse X, N x N.
TILESOLVE_API double full_general_inverse_ratio(const GeneralSource& a, const Matrix& inverse);

/// With R = B - A X, the largest over the columns of |r| / (sqrt(N) |A| |x| eps).
/// @param[in] x N x K, where A is M x N.
/// @param[in] b M x K.
TILESOLVE_API double general_solution_ratio(const GeneralSource& a, const Matrix& x,
                                            const Matrix& b);

/// For gels. If M > N, the largest of |A^H r| / (sqrt(M) |A^H| (|A| |x| + |b|) eps), and otherwise
/// of |r| / (N |A| |x| eps).
/// @param[in] x N x K, where A is M x N.
/// @param[in] b M x K.
TILESOLVE_API double least_squares_ratio(const GeneralSource& a, const Matrix& x, const Matrix& b);

}  // namespace tilesolve
