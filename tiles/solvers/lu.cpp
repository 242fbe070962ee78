#include "tilesolve/lu.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/run_routine.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/routines/workspace.hpp"
#include "tiles/solvers/dependence.hpp"
#include "tiles/solvers/lu_sensitivity.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tiles/solvers/pivots.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

void require_factors(const Matrix& factors, std::span<const Index> ipiv) {
  require_square(factors);
  require_pivots(factors, ipiv);
}

void require_good_pivots(std::span<const Scalar> pivots, const char* hint = "") {
  for (Index column = 1; column <= std::ssize(pivots); ++column) {
    const Scalar pivot = pivots[column - 1];
    if (pivot == 0.0 || !std::isfinite(pivot.real()) || !std::isfinite(pivot.imag()))
      throw bad_pivot(column, pivot == 0.0, hint);
  }
}

void judge_factors(const Matrix& factors, const char* hint = "") {
  const std::vector<Scalar> pivots = complex_diagonal_of(factors);
  require_good_pivots(pivots, hint);
  if (factors.rows() != factors.cols() || !engine_of(factors).wants_warnings()) return;
  if (const auto found = dependence_in_lu(factors, pivots)) warn_of(*found, factors, hint);
}

}  // namespace

void getrf(const Matrix& a, std::span<Index> ipiv, Pivoting pivoting) {
  require_general(a);
  require_room_for_pivots(a, ipiv.size());
  if (pivoting == Pivoting::None) {
    run_flow(a, [&](Flow& flow) { algorithms::getrf_without_pivoting(flow, block_of(a)); });
    std::iota(ipiv.begin(), ipiv.end(), 1);
    return judge_factors(a, ", or needs pivoting");
  }
  const TiledPivots pivots(a, std::ssize(ipiv));
  const TiledPivots plan(a, std::ssize(ipiv));
  run_flow(a,
           [&](Flow& flow) { algorithms::getrf(flow, block_of(a), pivots.block(), plan.block()); });
  pivots.copy_to(ipiv);
  judge_factors(a);
}

void getrs(Op op, const Matrix& factors, std::span<const Index> ipiv, const Matrix& b) {
  require_factors(factors, ipiv);
  require_side(Side::Left, factors, b);
  const std::vector<Matrix> given = conformed({factors, b});
  const Matrix& x = given.back();
  const Engine::NativeArithmetic native(engine_of(x));

  // Whether it is L or op(U), the lower triangle comes first.
  const bool plain = op == Op::NoTrans;
  if (plain) swap_rows(Direction::Forward, ipiv, x, block_of(x));
  run_routine({{given.front()}, {x}}, needs_of_solve(Side::Left, x), [&](Flow& flow, auto m) {
    algorithms::trsm(flow, Side::Left, Part::Lower, plain ? Diag::Unit : Diag::NonUnit, 1,
                     apply(op, m[0]), m[1]);
    algorithms::trsm(flow, Side::Left, Part::Upper, plain ? Diag::NonUnit : Diag::Unit, 1,
                     apply(op, m[0]), m[1]);
  });
  if (!plain) swap_rows(Direction::Backward, ipiv, x, block_of(x));
  if (!std::isfinite(norm(Norm::Max, x))) require_normal_diagonal(given.front());
}

void gesv(const Matrix& a, std::span<Index> ipiv, const Matrix& b) {
  require_square(a);
  require_side(Side::Left, a, b);
  const std::vector<Matrix> m = conformed({a, b});
  getrf(m[0], ipiv);
  getrs(Op::NoTrans, m[0], ipiv, m[1]);
}

void getri(const Matrix& factors, std::span<const Index> ipiv) {
  require_factors(factors, ipiv);
  require_good_pivots(complex_diagonal_of(factors));
  const Block a = block_of(factors);
  {
    const algorithms::Workspace workspace = workspace_beside(factors);
    run_flow(factors, [&](Flow& flow) { algorithms::getri(flow, a, workspace); });
  }
  swap_rows(Direction::Backward, ipiv, factors, transpose(a));
  require_finite_inverse(reduced_rows({Reduction::abs_max}, Part::Full, factors, a));
}

Determinant log_determinant(const Matrix& factors, std::span<const Index> ipiv) {
  require_factors(factors, ipiv);
  Determinant result{.sign = count_swaps(ipiv) % 2 == 0 ? 1 : -1};
  for (const Scalar pivot : complex_diagonal_of(factors)) {
    if (pivot == 0.0) return {0, -std::numeric_limits<double>::infinity()};
    // A zero pivot after an overflow says nothing of A.
    if (!std::isfinite(std::abs(pivot))) return {std::nan(""), std::nan("")};
    result.sign *= pivot / std::abs(pivot);
    result.log_magnitude += std::log(std::abs(pivot));
  }
  result.sign =
      result.sign / std::abs(result.sign) + Scalar(0, 0);  // the sum clears a minus from a zero
  return result;
}

Lu::Lu(const Matrix& a, Pivoting pivoting) : factors_(a) {
  require_square(a);
  ipiv_.resize(a.rows());
  getrf(a, ipiv_, pivoting);
}

Lu::Lu(Matrix factors, std::span<const Index> ipiv)
    : factors_(std::move(factors)), ipiv_(ipiv.begin(), ipiv.end()) {}

Lu Lu::from_factors(const Matrix& factors, std::span<const Index> ipiv) {
  require_factors(factors, ipiv);
  require_good_pivots(complex_diagonal_of(factors));
  return {factors, ipiv};
}

void Lu::solve(const Matrix& b, Op op) const { getrs(op, factors_, ipiv_, b); }

Determinant Lu::log_determinant() const { return tilesolve::log_determinant(factors_, ipiv_); }

double Lu::rcond(double norm_of_a) const {
  require_norm(norm_of_a);
  if (factors_.rows() == 0) return 1;
  return reciprocal_of(estimate_lu_condition(
      factors_, std::isinf(norm_of_a) ? estimate_lu_norm(factors_) : norm_of_a));
}

double Lu::scaled_rcond() const {
  if (factors_.rows() == 0) return 1;
  return std::min(1.0, reciprocal_of(estimate_lu_sensitivity(factors_).value));
}

Matrix Lu::inverse() && {
  Matrix a = std::move(factors_);
  getri(a, ipiv_);
  return a;
}

}  // namespace tilesolve
