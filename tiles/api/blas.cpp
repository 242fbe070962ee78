#include "tiles/algorithms/algorithms.hpp"
#include "tiles/api/internals.hpp"
#include "tiles/api/operands.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

Index rows_of(Op op, const Matrix& a) { return op == Op::NoTrans ? a.rows() : a.cols(); }
Index cols_of(Op op, const Matrix& a) { return op == Op::NoTrans ? a.cols() : a.rows(); }

void triangular(decltype(algorithms::trsm) algorithm, Side side, Uplo uplo, Op op, Diag diag,
                Scalar alpha, const Matrix& a, const Matrix& b) {
  require_triangle(uplo, a);
  require_side(side, a, b);
  require_scalars(b, {alpha});
  const auto m = conformed({a, b});
  if (alpha == 0.0) return laset(0, 0, b);  // as BLAS, reading neither
  const Part seen = op == Op::NoTrans ? part_of(uplo) : flipped(part_of(uplo));
  run_flow(b, [&](Flow& flow) {
    algorithm(flow, side, seen, diag, alpha, apply(op, block_of(m[0])), block_of(m[1]));
  });
}

void symmetric_product(Symmetry symmetry, Side side, Uplo uplo, Scalar alpha, const Matrix& a,
                       const Matrix& b, Scalar beta, const Matrix& c) {
  require_triangle(uplo, a);
  require_side(side, a, b);
  require_general(c);
  require_same_shape(b, c);
  require_scalars(c, {alpha, beta});
  const auto m = conformed({a, b, c});
  run_flow(c, [&](Flow& flow) {
    algorithms::hemm(flow, symmetry, side, alpha, as_lower(uplo, block_of(m[0]), symmetry),
                     block_of(m[1]), beta, block_of(m[2]));
  });
}

void rank_k_update(Symmetry symmetry, Uplo uplo, Op op, Scalar alpha, const Matrix& a, Scalar beta,
                   const Matrix& c) {
  require_general(a);
  require_triangle(uplo, c);
  require_equal("the rows of op(A) and the order of C", rows_of(op, a), c.rows());
  require_scalars(c, {alpha, beta});
  if (is_complex(c.precision()) &&
      op == (symmetry == Symmetry::Hermitian ? Op::Trans : Op::ConjTrans)) {
    throw InvalidArgument("on complex data, herk takes ConjTrans and syrk takes Trans");
  }
  const auto m = conformed({a, c});
  const Block factor = op == Op::NoTrans ? block_of(m[0]) : reflect(symmetry, block_of(m[0]));
  run_flow(c, [&](Flow& flow) {
    algorithms::herk(flow, symmetry, alpha, factor, beta, as_lower(uplo, block_of(m[1]), symmetry));
  });
}

}  // namespace

void gemm(Op op_a, Op op_b, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
          const Matrix& c) {
  for (const Matrix& operand : {a, b, c}) require_general(operand);
  require_equal("the rows of op(A) and of C", rows_of(op_a, a), c.rows());
  require_equal("the columns of op(B) and of C", cols_of(op_b, b), c.cols());
  require_equal("the columns of op(A) and the rows of op(B)", cols_of(op_a, a), rows_of(op_b, b));
  require_scalars(c, {alpha, beta});
  const auto m = conformed({a, b, c});
  run_flow(c, [&](Flow& flow) {
    algorithms::gemm(flow, alpha, apply(op_a, block_of(m[0])), apply(op_b, block_of(m[1])), beta,
                     block_of(m[2]));
  });
}

void trsm(Side side, Uplo uplo, Op op, Diag diag, Scalar alpha, const Matrix& a, const Matrix& b) {
  triangular(algorithms::trsm, side, uplo, op, diag, alpha, a, b);
}

void trmm(Side side, Uplo uplo, Op op, Diag diag, Scalar alpha, const Matrix& a, const Matrix& b) {
  triangular(algorithms::trmm, side, uplo, op, diag, alpha, a, b);
}

void hemm(Side side, Uplo uplo, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
          const Matrix& c) {
  symmetric_product(Symmetry::Hermitian, side, uplo, alpha, a, b, beta, c);
}

void symm(Side side, Uplo uplo, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
          const Matrix& c) {
  symmetric_product(Symmetry::Symmetric, side, uplo, alpha, a, b, beta, c);
}

void herk(Uplo uplo, Op op, double alpha, const Matrix& a, double beta, const Matrix& c) {
  rank_k_update(Symmetry::Hermitian, uplo, op, alpha, a, beta, c);
}

void syrk(Uplo uplo, Op op, Scalar alpha, const Matrix& a, Scalar beta, const Matrix& c) {
  rank_k_update(Symmetry::Symmetric, uplo, op, alpha, a, beta, c);
}

}  // namespace tilesolve
