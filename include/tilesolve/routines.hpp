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

/// Replaces B by the solution of op(A) X = alpha B, or of X op(A) = alpha B, for triangular A.
TILESOLVE_API void trsm(Side side, Uplo uplo, Op op, Diag diag, std::complex<double> alpha,
                        const Matrix& a, const Matrix& b);

/// C = alpha op(A) op(B) + beta C.
TILESOLVE_API void gemm(Op op_a, Op op_b, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// C = alpha A B + beta C, or alpha B A + beta C, for Hermitian A. On real data this is SYMM.
TILESOLVE_API void hemm(Side side, Uplo uplo, std::complex<double> alpha, const Matrix& a,
                        const Matrix& b, std::complex<double> beta, const Matrix& c);

/// The norm of a general matrix, or NaN if it holds one. Waits.
TILESOLVE_API double norm(Norm kind, const Matrix& a);

/// The same for a Hermitian matrix, given by one triangle.
TILESOLVE_API double norm(Norm kind, Uplo uplo, const Matrix& a);

}  // namespace tilesolve
