#pragma once

#include <complex>

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// Routines with the names and meanings that they have in LAPACK and BLAS. They start their work
// and may return before it is done: Context::wait() finishes it, and throws what went wrong.
// `uplo` names the triangle that is used, and the other is neither read nor written. `side` says
// from which side A multiplies, `op` what is applied to it, and `diag` whether its diagonal is
// taken as ones. The matrices of one call share a context and a precision, and its result cannot
// also be an input.

namespace tilesolve {

/// Factors A = L L^H or U^H U in place. wait() throws NotPositiveDefinite. Before it takes
/// residues, it waits for earlier work.
/// @param[in,out] a N x N. Its triangle is overwritten by L or U.
TILESOLVE_API void potrf(Uplo uplo, const Matrix& a);

/// Inverts a triangular matrix in place. It first waits for the diagonal, and throws Singular,
/// with the matrix unchanged, if an entry there is zero or not finite.
/// @param[in,out] a N x N. Its triangle is overwritten by the inverse.
TILESOLVE_API void trtri(Uplo uplo, Diag diag, const Matrix& a);

/// Replaces L by L^H L, or U by U U^H.
/// @param[in,out] a N x N. Its triangle is overwritten by that of the product.
TILESOLVE_API void lauum(Uplo uplo, const Matrix& a);

/// Replaces potrf's factor by the inverse of A. Throws as trtri does, and wait() throws Singular
/// if the inverse is not finite.
/// @param[in,out] factor N x N. Its triangle is overwritten by that of the inverse.
TILESOLVE_API void potri(Uplo uplo, const Matrix& factor);

/// Replaces B by the solution of A X = B, given potrf's factor.
/// @param[in] factor N x N.
/// @param[in,out] b N x K, overwritten by X.
TILESOLVE_API void potrs(Uplo uplo, const Matrix& factor, const Matrix& b);

/// potrf and potrs. It waits between them, and throws NotPositiveDefinite with B unchanged.
/// @param[in,out] a N x N. Its triangle is overwritten by the factor.
/// @param[in,out] b N x K, overwritten by X.
TILESOLVE_API void posv(Uplo uplo, const Matrix& a, const Matrix& b);

/// Replaces B by the solution of op(A) X = alpha B, or of X op(A) = alpha B, for triangular A.
/// @param[in] a M x M on the left, or N x N on the right.
/// @param[in,out] b M x N, overwritten by X.
TILESOLVE_API void trsm(Side side, Uplo uplo, Op op, Diag diag, std::complex<double> alpha,
                        const Matrix& a, const Matrix& b);

/// B = alpha op(A) B, or alpha B op(A), for triangular A.
/// @param[in] a M x M on the left, or N x N on the right.
/// @param[in,out] b M x N, overwritten by the product.
TILESOLVE_API void trmm(Side side, Uplo uplo, Op op, Diag diag, std::complex<double> alpha,
                        const Matrix& a, const Matrix& b);

/// C = alpha op(A) op(B) + beta C.
/// @param[in] a M x K, once op_a is applied.
/// @param[in] b K x N, once op_b is applied.
/// @param[in,out] c M x N, overwritten. With beta = 0 it is not read, here and below.
TILESOLVE_API void gemm(Op op_a, Op op_b, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// C = alpha A B + beta C, or alpha B A + beta C, for Hermitian A.
/// @param[in] a M x M on the left, or N x N on the right, given by its triangle.
/// @param[in] b M x N.
/// @param[in,out] c M x N, overwritten.
TILESOLVE_API void hemm(Side side, Uplo uplo, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// The same, with the same shapes, for symmetric A.
TILESOLVE_API void symm(Side side, Uplo uplo, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// A triangle of C = alpha op(A) op(A)^H + beta C. On complex data, op cannot be Trans.
/// @param[in] a N x K, once op is applied.
/// @param[in,out] c N x N. Its triangle is overwritten.
TILESOLVE_API void herk(Uplo uplo, Op op, double alpha, const Matrix& a, double beta,
                        const Matrix& c);

/// A triangle of C = alpha op(A) op(A)^T + beta C. On complex data, op cannot be ConjTrans.
/// @param[in] a N x K, once op is applied.
/// @param[in,out] c N x N. Its triangle is overwritten.
TILESOLVE_API void syrk(Uplo uplo, Op op, std::complex<double> alpha, const Matrix& a,
                        std::complex<double> beta, const Matrix& c);

/// B = A: all of it, or one triangle, which for a rectangle is a trapezoid.
/// @param[in] a M x N.
/// @param[out] b M x N. That part of it is overwritten.
TILESOLVE_API void lacpy(const Matrix& a, const Matrix& b);
TILESOLVE_API void lacpy(Uplo uplo, const Matrix& a, const Matrix& b);

/// Sets all of A, or one triangle or trapezoid, to one value off the diagonal and another on it.
/// @param[out] a M x N. That part of it is overwritten.
TILESOLVE_API void laset(std::complex<double> off_diagonal, std::complex<double> diagonal,
                         const Matrix& a);
TILESOLVE_API void laset(Uplo uplo, std::complex<double> off_diagonal,
                         std::complex<double> diagonal, const Matrix& a);

/// Sets the other triangle to op of this one: ConjTrans for a Hermitian A, and Trans for a
/// symmetric.
/// @param[in,out] a N x N, with every entry stored. Its other triangle is overwritten.
TILESOLVE_API void mirror(Uplo uplo, const Matrix& a, Op op = Op::ConjTrans);

/// The norm of a general matrix, or NaN if it holds one. Waits.
/// @param[in] a M x N.
TILESOLVE_API double norm(Norm kind, const Matrix& a);

/// The same for a Hermitian matrix, given by one triangle.
/// @param[in] a N x N.
TILESOLVE_API double norm(Norm kind, Uplo uplo, const Matrix& a);

}  // namespace tilesolve
