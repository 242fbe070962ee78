#pragma once

#include <vector>

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

// QR of an M x N matrix, in LAPACK's storage, and least squares. Each call returns when its result
// is ready. `tau` is a matrix of min(M, N) x 1 in A's precision. On real data, unmqr and ungqr are
// LAPACK's ormqr and orgqr.

namespace tilesolve {

/// Factors A = Q R in place: R on and above the diagonal, and Q's Householder vectors below it.
/// @param[in,out] a M x N, overwritten by its factors.
/// @param[out] tau min(M, N) x 1.
TILESOLVE_API void geqrf(const Matrix& a, const Matrix& tau);

/// C = op(Q) C, or C op(Q), given geqrf's results. On complex data, op cannot be Trans.
/// @param[in] factors M x N.
/// @param[in] tau min(M, N) x 1.
/// @param[in,out] c M x K on the left, or K x M on the right, overwritten by the product.
TILESOLVE_API void unmqr(Side side, Op op, const Matrix& factors, const Matrix& tau,
                         const Matrix& c);

/// Sets `q`, which has M rows and at most M columns, to the first columns of Q.
/// @param[in] factors M x N.
/// @param[in] tau min(M, N) x 1.
/// @param[out] q M x K, with K <= M.
TILESOLVE_API void ungqr(const Matrix& factors, const Matrix& tau, const Matrix& q);

/// Sets X to the solution of least squares min |B - A X| if M >= N, or else to the shortest
/// solution of A X = B. It returns the length of each column of B - A X. B is unchanged, and A is
/// overwritten by the QR factors of A or, for M < N, by the adjoint of those of A^H.
/// A must have full rank. This throws Singular, with the column and with X unchanged, if the
/// columns depend on each other to within rounding, whatever their units and order.
/// @param[in,out] a M x N.
/// @param[in] b M x K.
/// @param[out] x N x K.
TILESOLVE_API std::vector<double> gels(const Matrix& a, const Matrix& b, const Matrix& x);

}  // namespace tilesolve
