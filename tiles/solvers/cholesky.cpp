#include "tilesolve/cholesky.hpp"

#include <cmath>
#include <utility>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/internals.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {

using namespace detail;

namespace {

// As run_flow, but this waits, and what follows a failed potrf is left undone.
template <class Emit>
void run_to_failed_pivot(const Matrix& matrix, Emit emit) {
  run_flow(matrix, [&](Flow& flow) {
    emit(flow);
    flow.stop_at_failed_pivot();
  });
  engine_of(matrix).wait();
}

// The diagonal of M M^H, where M is `seen`: a triangle of `a`, or its transpose.
std::vector<double> squared_row_lengths(Part part, const Matrix& a, const Block& seen) {
  return reduced_rows({Reduction::squares, Symmetry::Triangular}, part, a, seen);
}

// The same where that is an inverse. Throws Singular if it has overflowed.
std::vector<double> diagonal_of_square(Part part, const Matrix& a, const Block& seen) {
  std::vector<double> diagonal = squared_row_lengths(part, a, seen);
  require_finite_inverse(diagonal);
  return diagonal;
}

std::vector<double> inverse_diagonal_in_place(Uplo uplo, const Matrix& factor) {
  const Block l = as_lower(uplo, block_of(factor));
  run_flow(factor, [&](Flow& flow) {
    algorithms::trtri(flow, Diag::NonUnit, l);
    flow.mark_as_cholesky();
  });
  return diagonal_of_square(Part::Upper, factor, adjoint(l));
}

// Returns the trace.
double inverse_in_place(Uplo uplo, const Matrix& factor) {
  const auto diagonal = engine_of(factor).new_report(BadRow::InverseDiagonal);
  run_flow(factor, [&](Flow& flow) {
    algorithms::potri(flow, as_lower(uplo, block_of(factor)), *diagonal);
  });
  engine_of(factor).wait();
  return diagonal->sum;
}

Inversion invert_in_one_flow(Uplo uplo, const Matrix& a) {
  const auto pivots = engine_of(a).new_report(BadRow::Pivot);
  const auto diagonal = engine_of(a).new_report(BadRow::InverseDiagonal);
  run_to_failed_pivot(a, [&](Flow& flow) {
    algorithms::invert(flow, as_lower(uplo, block_of(a)), *pivots, *diagonal);
  });
  return {.log_determinant = pivots->sum, .trace_of_inverse = diagonal->sum};
}

// What to apply to a factor's triangle, to get op(L).
Op op_on_stored(Uplo uplo, Op op) {
  return (uplo == Uplo::Lower) == (op == Op::NoTrans) ? Op::NoTrans : Op::ConjTrans;
}

}  // namespace

void detail::solve_with_lower(Uplo uplo, Op op, const Matrix& factor, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(b));
  trsm(Side::Left, uplo, op_on_stored(uplo, op), Diag::NonUnit, 1, factor, b);
}

double detail::factor_in_place(Uplo uplo, const Matrix& a) {
  const auto pivots = engine_of(a).new_report(BadRow::Pivot);
  run_to_failed_pivot(
      a, [&](Flow& flow) { algorithms::potrf(flow, as_lower(uplo, block_of(a)), *pivots); });
  return pivots->sum;
}

Inversion invert(const Matrix& a, Uplo uplo) {
  const JitteredInversion found = invert(a, uplo, {});
  return {found.log_determinant, found.trace_of_inverse};
}

JitteredInversion invert(const Matrix& a, Uplo uplo, const Jitter& jitter) {
  if (SolverInternals::is_automatic(jitter)) {
    // In two flows, so that a try that fails costs only a factorization.
    const Cholesky factor = cholesky(a, uplo, jitter);
    return {{factor.log_determinant(), inverse_in_place(uplo, a)}, factor.jitter()};
  }
  require_triangle(uplo, a);
  Inversion found;
  const double added = SolverInternals::attempt_with(jitter, uplo, a, [&](auto diagonal) {
    found = invert_in_one_flow(uplo, a);
    return dependence_in_inverse(uplo, a, found.trace_of_inverse, diagonal);
  });
  return {found, added};
}

Cholesky factor_of_inverse(const Matrix& a, Uplo uplo, const Jitter& jitter) {
  require_triangle(uplo, a);
  const Block lower = as_lower(uplo, block_of(a));
  std::shared_ptr<Report> pivots;
  const double added = SolverInternals::attempt_with(jitter, uplo, a, [&](auto diagonal) {
    pivots = engine_of(a).new_report(BadRow::Ignored);
    run_to_failed_pivot(a,
                        [&](Flow& flow) { algorithms::factor_of_inverse(flow, lower, *pivots); });
    if (pivots->has_bad_row()) raise_if_bad(a.rows() - 1 - pivots->first_bad_row, BadRow::Pivot);
    return dependence_in_inverse_factor(uplo, a, diagonal_of_square(Part::Lower, a, lower),
                                        diagonal);
  });
  return SolverInternals::make_cholesky(a, uplo, -pivots->sum, added);
}

Cholesky cholesky(const Matrix& a, Uplo uplo) { return cholesky(a, uplo, {}); }

Cholesky cholesky(const Matrix& a, Uplo uplo, const Jitter& jitter) {
  require_triangle(uplo, a);
  double log_determinant = 0;
  const double added = SolverInternals::attempt_with(jitter, uplo, a, [&](auto diagonal) {
    log_determinant = factor_in_place(uplo, a);
    return dependence_in_factor(uplo, a, diagonal);
  });
  return SolverInternals::make_cholesky(a, uplo, log_determinant, added);
}

void posv(Uplo uplo, const Matrix& a, const Matrix& b) {
  require_triangle(uplo, a);
  require_side(Side::Left, a, b);
  const auto m = conformed({a, b});
  cholesky(m[0], uplo);
  potrs(uplo, m[0], m[1]);
}

Cholesky::Cholesky(Matrix factor, Uplo uplo, double log_determinant, double jitter)
    : factor_(std::move(factor)), uplo_(uplo), log_determinant_(log_determinant), jitter_(jitter) {}

Cholesky Cholesky::from_factor(const Matrix& factor, Uplo uplo) {
  require_triangle(uplo, factor);
  double log_determinant = 0;
  Index row = 0;
  for (const double root : diagonal_of(uplo, factor)) {
    if (!(root > 0 && std::isfinite(root))) raise_if_bad(row, BadRow::Pivot);
    log_determinant += 2 * std::log(root);
    ++row;
  }
  return {factor, uplo, log_determinant, 0};
}

void Cholesky::warn_if_singular() const {
  if (!engine_of(factor_).wants_warnings()) return;
  const std::vector<double> diagonal =
      squared_row_lengths(Part::Lower, factor_, as_lower(uplo_, block_of(factor_)));
  if (const auto found = dependence_in_factor(uplo_, factor_, diagonal)) warn_of(*found, factor_);
}

void Cholesky::solve(const Matrix& b) const {
  potrs(uplo_, factor_, b);
  engine_of(b).wait();
}

void Cholesky::whiten(const Matrix& b) const {
  solve_with_lower(uplo_, Op::NoTrans, factor_, b);
  engine_of(b).wait();
}

void Cholesky::unwhiten(const Matrix& b) const {
  const Engine::NativeArithmetic native(engine_of(b));
  trmm(Side::Left, uplo_, op_on_stored(uplo_, Op::NoTrans), Diag::NonUnit, 1, factor_, b);
  engine_of(b).wait();
}

double Cholesky::log_determinant() const { return log_determinant_; }
double Cholesky::jitter() const { return jitter_; }

double Cholesky::rcond(double norm_of_a) const {
  require_norm(norm_of_a);
  if (factor_.rows() == 0 || std::isinf(norm_of_a)) return rcond();
  return reciprocal_of(estimate_condition(uplo_, factor_, norm_of_a));
}

double Cholesky::rcond() const {
  if (factor_.rows() == 0) return 1;
  return reciprocal_of(estimate_condition(uplo_, factor_, estimate_factored_norm(uplo_, factor_)));
}

double Cholesky::scaled_rcond() const {
  return factor_.rows() == 0 ? 1 : reciprocal_of(estimate_scaled_condition(uplo_, factor_));
}

Matrix Cholesky::inverse() && {
  Matrix a = std::move(factor_);
  inverse_in_place(uplo_, a);
  return a;
}

Matrix Cholesky::full_inverse() && {
  if (factor_.triangle()) {
    const Matrix whole = allocate_like(factor_, factor_.rows(), factor_.cols());
    lacpy(uplo_, factor_, whole);
    factor_ = whole;
  }
  const Uplo uplo = uplo_;
  Matrix a = std::move(*this).inverse();
  mirror(uplo, a);
  engine_of(a).wait();
  return a;
}

std::vector<double> Cholesky::inverse_diagonal() && {
  return inverse_diagonal_in_place(uplo_, Matrix(std::move(factor_)));
}

std::vector<double> Cholesky::inverse_diagonal() const& {
  const Matrix copy = allocate_triangle_like(uplo_, factor_);
  lacpy(uplo_, factor_, copy);
  return inverse_diagonal_in_place(uplo_, copy);
}

}  // namespace tilesolve
