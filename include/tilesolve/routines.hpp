#pragma once

#include <complex>

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// Routines with the names and meanings that they have in LAPACK and BLAS. They start their work
// and may return before it is done: Context::wait() finishes it, and throws what went wrong.
// Where a routine takes a triangle, the other one is neither read nor written.

namespace tilesolve {

/// Factors A = L L^H or U^H U in place. wait() throws NotPositiveDefinite.
TILESOLVE_API void potrf(Uplo uplo, const Matrix& a);

/// Inverts a triangular matrix in place. It first waits for the diagonal, and throws Singular,
/// with the matrix unchanged, if an entry there is zero or not finite.
TILESOLVE_API void trtri(Uplo uplo, Diag diag, const Matrix& a);

/// Replaces L by L^H L, or U by U U^H.
TILESOLVE_API void lauum(Uplo uplo, const Matrix& a);

/// Replaces potrf's factor by the inverse of A. Throws as trtri does, and wait() throws Singular
/// if the inverse is not finite.
TILESOLVE_API void potri(Uplo uplo, const Matrix& factor);

/// Replaces B by the solution of A X = B, given potrf's factor.
TILESOLVE_API void potrs(Uplo uplo, const Matrix& factor, const Matrix& b);

/// potrf and potrs. It waits between them, and throws NotPositiveDefinite with B unchanged.
TILESOLVE_API void posv(Uplo uplo, const Matrix& a, const Matrix& b);

/// Replaces B by the solution of op(A) X = alpha B, or of X op(A) = alpha B, for triangular A.
TILESOLVE_API void trsm(Side side, Uplo uplo, Op op, Diag diag, std::complex<double> alpha,
                        const Matrix& a, const Matrix& b);

/// B = alpha op(A) B, or alpha B op(A), for triangular A.
TILESOLVE_API void trmm(Side side, Uplo uplo, Op op, Diag diag, std::complex<double> alpha,
                        const Matrix& a, const Matrix& b);

/// C = alpha op(A) op(B) + beta C.
TILESOLVE_API void gemm(Op op_a, Op op_b, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// C = alpha A B + beta C, or alpha B A + beta C, for Hermitian A.
TILESOLVE_API void hemm(Side side, Uplo uplo, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// The same for symmetric A.
TILESOLVE_API void symm(Side side, Uplo uplo, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// A triangle of C = alpha op(A) op(A)^H + beta C. On complex data, op cannot be Trans.
TILESOLVE_API void herk(Uplo uplo, Op op, double alpha, const Matrix& a, double beta,
                        const Matrix& c);

/// A triangle of C = alpha op(A) op(A)^T + beta C. On complex data, op cannot be ConjTrans.
TILESOLVE_API void syrk(Uplo uplo, Op op, std::complex<double> alpha, const Matrix& a,
                        std::complex<double> beta, const Matrix& c);

/// B = A: all of it, or one triangle, which for a rectangle is a trapezoid.
TILESOLVE_API void lacpy(const Matrix& a, const Matrix& b);
TILESOLVE_API void lacpy(Uplo uplo, const Matrix& a, const Matrix& b);

/// Sets all of A, or one triangle or trapezoid, to one value off the diagonal and another on it.
TILESOLVE_API void laset(std::complex<double> off_diagonal, std::complex<double> diagonal,
                         const Matrix& a);
TILESOLVE_API void laset(Uplo uplo, std::complex<double> off_diagonal,
                         std::complex<double> diagonal, const Matrix& a);

/// Sets the other triangle to op of this one: ConjTrans for a Hermitian A, and Trans for a
/// symmetric.
TILESOLVE_API void mirror(Uplo uplo, const Matrix& a, Op op = Op::ConjTrans);

/// The norm of a general matrix, or NaN if it holds one. Waits.
TILESOLVE_API double norm(Norm kind, const Matrix& a);

/// The same for a Hermitian matrix, given by one triangle.
TILESOLVE_API double norm(Norm kind, Uplo uplo, const Matrix& a);

}  // namespace tilesolve
