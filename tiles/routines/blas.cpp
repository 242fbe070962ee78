#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/run_routine.hpp"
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

  const Part seen = op == Op::NoTrans ? part_of(uplo) : flipped(part_of(uplo));
  run_routine({{a, part_of(uplo)}, {b}}, needs_of_solve(side, b), [&](Flow& flow, auto m) {
    if (alpha == 0.0)
      return algorithms::generate(flow, {}, Part::Full, m[1]);  // as BLAS, reading neither
    algorithm(flow, side, seen, diag, alpha, apply(op, m[0]), m[1]);
  });
}

void symmetric_product(Symmetry symmetry, Side side, Uplo uplo, Scalar alpha, const Matrix& a,
                       const Matrix& b, Scalar beta, const Matrix& c) {
  require_triangle(uplo, a);
  require_side(side, a, b);
  require_general(c);
  require_same_shape(b, c);
  require_scalars(c, {alpha, beta});
  run_routine({{a, part_of(uplo)}, {b}, {c}}, {.one_order = true}, [&](Flow& flow, auto m) {
    if (alpha == 0.0) return algorithms::gemm(flow, 0, m[1], m[1], beta, m[2]);  // only scales C
    algorithms::hemm(flow, symmetry, side, alpha, as_lower(uplo, m[0], symmetry), m[1], beta, m[2]);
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
  run_routine({{a}, {c, part_of(uplo)}}, {}, [&](Flow& flow, auto m) {
    const Block factor = op == Op::NoTrans ? m[0] : reflect(symmetry, m[0]);
    algorithms::herk(flow, symmetry, alpha, factor, beta, as_lower(uplo, m[1], symmetry));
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
  run_routine({{a}, {b}, {c}}, {}, [&](Flow& flow, auto m) {
    algorithms::gemm(flow, alpha, apply(op_a, m[0]), apply(op_b, m[1]), beta, m[2]);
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
