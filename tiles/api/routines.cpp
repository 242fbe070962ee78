#include "tilesolve/routines.hpp"

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/api/generate.hpp"
#include "tiles/api/internals.hpp"
#include "tiles/api/operands.hpp"

namespace tilesolve {
namespace {

using namespace detail;

Index rows_of(Op op, const Matrix& a) { return op == Op::NoTrans ? a.rows() : a.cols(); }
Index cols_of(Op op, const Matrix& a) { return op == Op::NoTrans ? a.cols() : a.rows(); }

void require_side(Side side, const Matrix& square, const Matrix& b) {
  require_general(b);
  require_equal("the order of A and the side of B that it meets", square.rows(),
                side == Side::Left ? b.rows() : b.cols());
}

void require_invertible(Uplo uplo, const Matrix& a) {
  run_flow(a, [&](Flow& flow) {
    flow.begin_stage("TRTRI");
    algorithms::scan_diagonal(flow, as_lower(uplo, block_of(a)),
                              *engine_of(a).watch(Concern::FactorDiagonal));
  });
  engine_of(a).wait();
}

// `seen` is A or its transpose, and is general or Hermitian as `part` says.
double norm_of(Norm kind, Part part, const Matrix& a, const Block& seen) {
  const auto report = engine_of(a).watch(Concern::None);
  if (kind == Norm::Max) {
    run_flow(a, [&](Flow& flow) {
      flow.begin_stage("NORM");
      flow.max_abs(part, seen, *report);
    });
  } else {
    const Matrix sums = a.context().allocate(seen.transposed ? a.cols() : a.rows(), 1,
                                             Precision::Double, a.tile_size());
    run_flow(a, [&](Flow& flow) {
      algorithms::infinity_norm(flow, part, seen, block_of(sums), *report);
    });
  }
  engine_of(a).wait();
  return report->largest;
}

}  // namespace

void potrf(Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  run_flow(a, [&](Flow& flow) {
    algorithms::potrf(flow, as_lower(uplo, block_of(a)), *engine_of(a).watch(Concern::Pivot));
  });
}

void trtri(Uplo uplo, Diag diag, const Matrix& a) {
  require_triangle(uplo, a);
  if (diag == Diag::NonUnit) require_invertible(uplo, a);
  run_flow(a, [&](Flow& flow) { algorithms::trtri(flow, diag, as_lower(uplo, block_of(a))); });
}

void lauum(Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  run_flow(a, [&](Flow& flow) { algorithms::lauum(flow, as_lower(uplo, block_of(a))); });
}

void potri(Uplo uplo, const Matrix& factor) {
  require_triangle(uplo, factor);
  require_invertible(uplo, factor);
  run_flow(factor, [&](Flow& flow) {
    algorithms::potri(flow, as_lower(uplo, block_of(factor)),
                      *engine_of(factor).watch(Concern::InverseDiagonal));
  });
}

void potrs(Uplo uplo, const Matrix& factor, const Matrix& b) {
  require_triangle(uplo, factor);
  require_side(Side::Left, factor, b);
  const auto m = conformed({factor, b});
  run_flow(b, [&](Flow& flow) {
    algorithms::potrs(flow, as_lower(uplo, block_of(m[0])), block_of(m[1]));
  });
}

void trsm(Side side, Uplo uplo, Op op, Diag diag, Scalar alpha, const Matrix& a, const Matrix& b) {
  require_triangle(uplo, a);
  require_side(side, a, b);
  require_scalars(b, {alpha});
  const auto m = conformed({a, b});
  if (alpha == 0.0)
    return generate({Pattern::Kind::zero}, Part::Full, b);  // as BLAS, reading neither
  const Part seen = op == Op::NoTrans ? part_of(uplo) : flipped(part_of(uplo));
  run_flow(b, [&](Flow& flow) {
    algorithms::trsm(flow, side, seen, diag, alpha, apply(op, block_of(m[0])), block_of(m[1]));
  });
}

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

void hemm(Side side, Uplo uplo, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
          const Matrix& c) {
  require_triangle(uplo, a);
  require_side(side, a, b);
  require_general(c);
  require_equal("the rows of B and of C", b.rows(), c.rows());
  require_equal("the columns of B and of C", b.cols(), c.cols());
  require_scalars(c, {alpha, beta});
  const auto m = conformed({a, b, c});
  run_flow(c, [&](Flow& flow) {
    algorithms::hemm(flow, side, alpha, as_lower(uplo, block_of(m[0])), block_of(m[1]), beta,
                     block_of(m[2]));
  });
}

double norm(Norm kind, const Matrix& a) {
  require_general(a);
  return norm_of(kind, Part::Full, a, kind == Norm::One ? transpose(block_of(a)) : block_of(a));
}

double norm(Norm kind, Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  return norm_of(kind, Part::Lower, a, as_lower(uplo, block_of(a)));
}

}  // namespace tilesolve
