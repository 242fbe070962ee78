#include "tilesolve/qr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/run_routine.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/routines/workspace.hpp"
#include "tiles/runtime/aliases.hpp"
#include "tiles/solvers/full_rank.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

void require_tau(const Matrix& a, const Matrix& tau) {
  require_general(a);
  require_general(tau);
  if (const Index count = std::min(a.rows(), a.cols()); tau.rows() != count || tau.cols() != 1) {
    throw InvalidArgument(
        fmt::format("tau is {} x {}, and must be {} x 1", tau.rows(), tau.cols(), count));
  }
}

// The kernels take tau as a plain column, which the caller's may not be.
Matrix column_for(const Matrix& a) {
  return a.context().allocate(std::min(a.rows(), a.cols()), 1, a.precision(), a.tile_size());
}

// `seen` is A, or its adjoint. Returns tau.
Matrix factor(const Matrix& a, const Block& seen) {
  Matrix tau = column_for(a);
  const algorithms::Workspace workspace = workspace_beside(a);
  run_flow(a, [&](Flow& flow) { algorithms::geqrf(flow, seen, block_of(tau), workspace); });
  return tau;
}

// Runs `emit(flow, factors, tau, c, workspace)`, with the caller's operands made to suit each
// other.
template <class Emit>
void run_with_q(const Matrix& factors, const Matrix& tau, const Matrix& c, Emit emit) {
  const std::vector<Matrix> m = conformed({factors, tau, c});
  const Matrix column = column_for(m[0]);
  lacpy(m[1], column);
  const algorithms::Workspace workspace = workspace_beside(m[0]);
  run_routine({{m[0]}, {m[2]}}, {}, [&](Flow& flow, auto blocks) {
    emit(flow, blocks[0], block_of(column), blocks[1], workspace);
  });
  engine_of(c).wait();
}

}  // namespace

void geqrf(const Matrix& a, const Matrix& tau) {
  require_tau(a, tau);
  const std::vector<Matrix> m = conformed({a, tau});
  lacpy(factor(m[0], block_of(m[0])), m[1]);
  engine_of(a).wait();
}

void unmqr(Side side, Op op, const Matrix& factors, const Matrix& tau, const Matrix& c) {
  require_tau(factors, tau);
  require_general(c);
  require_equal("the order of Q and the side of C that it meets", factors.rows(),
                side == Side::Left ? c.rows() : c.cols());
  if (op == Op::Trans && is_complex(c.precision()))
    throw InvalidArgument("on complex data, unmqr takes NoTrans or ConjTrans");
  // C Q is the adjoint of Q^H C^H.
  const bool left = side == Side::Left;
  const Op from_left = (op == Op::NoTrans) == left ? Op::NoTrans : Op::ConjTrans;
  run_with_q(factors, tau, c,
             [&](Flow& flow, const Block& a, const Block& column, const Block& target,
                 const auto& workspace) {
               algorithms::unmqr(flow, from_left, a, column, left ? target : adjoint(target),
                                 workspace);
             });
}

void ungqr(const Matrix& factors, const Matrix& tau, const Matrix& q) {
  require_tau(factors, tau);
  require_general(q);
  if (q.rows() != factors.rows() || q.cols() > q.rows()) {
    throw InvalidArgument(fmt::format("Q is {0} x {0}, so its first columns cannot be {1} x {2}",
                                      factors.rows(), q.rows(), q.cols()));
  }
  run_with_q(factors, tau, q, algorithms::ungqr);
}

std::vector<double> gels(const Matrix& a, const Matrix& b, const Matrix& x) {
  for (const Matrix& operand : {a, b, x}) require_general(operand);
  require_equal("the rows of A and of B", a.rows(), b.rows());
  require_equal("the columns of A and the rows of X", a.cols(), x.rows());
  require_equal("the columns of B and of X", b.cols(), x.cols());
  const std::vector<Matrix> m = conformed({a, b, x});
  conformed({m[1], m[0]});  // A is written too

  const bool tall = a.rows() >= a.cols();
  const Index order = std::min(a.rows(), a.cols());
  const Block seen = tall ? block_of(m[0]) : adjoint(block_of(m[0]));
  const std::vector<double> lengths = column_lengths(tall ? m[0] : transposed(m[0]));
  const Matrix tau = factor(m[0], seen);
  const Matrix r = leading(m[0], order, order);
  require_full_rank(m[0], lengths);

  const Engine::NativeArithmetic native(engine_of(a));
  const Matrix c = allocate_like(m[0], std::max(a.rows(), a.cols()), b.cols());
  const Matrix c_top = leading(c, order, b.cols());
  const auto multiply_by_q = [&](Op op) {
    const algorithms::Workspace workspace = workspace_beside(c);
    run_flow(c, [&](Flow& flow) {
      algorithms::unmqr(flow, op, seen, block_of(tau), block_of(c), workspace);
    });
  };
  std::vector<double> residuals(b.cols());
  if (tall) {
    lacpy(m[1], c);
    multiply_by_q(Op::ConjTrans);
    trsm(Side::Left, Uplo::Upper, Op::NoTrans, Diag::NonUnit, 1, r, c_top);
    lacpy(c_top, m[2]);
    laset(0, 0, c_top);  // the rest of Q^H B is the residual
    residuals = column_lengths(c);
  } else {  // A = R^H Q^H, and R^H is its lower triangle
    laset(0, 0, c);
    lacpy(m[1], c_top);
    trsm(Side::Left, Uplo::Lower, Op::NoTrans, Diag::NonUnit, 1, r, c_top);
    multiply_by_q(Op::NoTrans);
    lacpy(c, m[2]);
  }
  // A solution that is not finite must not pass for one that fits.
  std::ranges::transform(residuals, column_maxima(m[2]), residuals.begin(),
                         [](double residual, double largest) {
                           return std::isfinite(largest) ? residual : std::nan("");
                         });
  return residuals;
}

}  // namespace tilesolve
