#pragma once

#include <cmath>
#include <span>

#include "tests/support/dense.hpp"
#include "tests/support/lapack.hpp"

// The ratios of LAPACK's tests for general matrices, in 1-norms. Its threshold is 30.

namespace tilesolve::testing {

inline constexpr double lapack_threshold = 30;

inline double one_norm(const Dense& a) {
  return LAPACKE_zlange_work(LAPACK_COL_MAJOR, '1', a.m(), a.n(), a.values.data(), a.ld(), nullptr);
}

inline Dense identity(Index rows, Index cols) {
  Dense result(rows, cols);
  for (Index i = 0; i < std::min(rows, cols); ++i) result(i, i) = 1;
  return result;
}

/// The first rows and columns of one trapezoid, with zeros in the other.
inline Dense trapezoid(Part part, const Dense& a, Index rows, Index cols) {
  Dense result(rows, cols);
  for_each_index(rows, cols, part, [&](Index i, Index j) { result(i, j) = a(i, j); });
  return result;
}

/// |C - op(A) op(B)| / (scale eps).
inline double residual_ratio(const Dense& c, Op op_a, const Dense& a, Op op_b, const Dense& b,
                             double scale, Precision precision) {
  const double residual = one_norm(blas_product(op_a, a, op_b, b, -1, 1, c));
  return residual == 0 ? 0 : residual / scale / detail::unit_roundoff(precision);
}

/// |P A - L U| / (N |A| eps).
inline double getrf_ratio(Dense a, const Dense& factors, std::span<const Index> ipiv,
                          Precision precision) {
  const Index order = std::ssize(ipiv);
  Dense l = trapezoid(Part::Lower, factors, a.rows, order);
  for (Index i = 0; i < order; ++i) {
    l(i, i) = 1;
    for (Index j = 0; j < a.cols; ++j) std::swap(a(i, j), a(ipiv[i] - 1, j));
  }
  return residual_ratio(a, Op::NoTrans, l, Op::NoTrans,
                        trapezoid(Part::Upper, factors, order, a.cols), a.n() * one_norm(a),
                        precision);
}

/// |B - op(A) X| / (|A| |X| eps).
inline double getrs_ratio(Op op, const Dense& a, const Dense& x, const Dense& b,
                          Precision precision) {
  return residual_ratio(b, op, a, Op::NoTrans, x, one_norm(a) * one_norm(x), precision);
}

/// |I - X A| / (N |A| |X| eps).
inline double getri_ratio(const Dense& a, const Dense& x, Precision precision) {
  return residual_ratio(identity(a.rows, a.rows), Op::NoTrans, x, Op::NoTrans, a,
                        a.n() * one_norm(a) * one_norm(x), precision);
}

/// |A - Q R| / (M |A| eps), for the first min(M, N) columns of Q, or more.
inline double geqrf_ratio(const Dense& a, const Dense& factors, const Dense& q,
                          Precision precision) {
  return residual_ratio(a, Op::NoTrans, q, Op::NoTrans,
                        trapezoid(Part::Upper, factors, q.cols, a.cols), a.m() * one_norm(a),
                        precision);
}

/// |I - Q^H Q| / (M eps).
inline double orthogonality_ratio(const Dense& q, Precision precision) {
  return residual_ratio(identity(q.cols, q.cols), Op::ConjTrans, q, Op::NoTrans, q, q.m(),
                        precision);
}

}  // namespace tilesolve::testing
