#include <cmath>
#include <optional>

#include "apps/commands.hpp"

namespace tilesolve::app {
namespace {

double ratio_of_factor(Run& run, const Cholesky& factor) {
  if (!run.options.full_check) return solve_ratio(run.judged(), run.uplo, run.a);
  const ProgressBar bar = run.progress("Checking", 4);
  const Matrix x = run.identity();
  factor.solve(x);
  return solution_ratio(run.judged(), x, run.identity());
}

double ratio_of_inverse_factor(Run& run) {
  if (!run.options.full_check) return inverse_factor_ratio(run.judged(), run.uplo, run.a);
  const ProgressBar bar = run.progress("Checking", 3);
  const Matrix x = run.identity();
  lacpy(run.uplo, run.a, x);
  trmm(Side::Left, run.uplo, Op::ConjTrans, Diag::NonUnit, 1, run.a, x);
  return full_inverse_ratio(run.judged(), run.uplo, x);
}

// A matrix's rcond is its inverse's too. That of the inverse rests on an estimate of |A|, which is
// traded here for the exact norm, so that all the commands agree.
double rcond_from_inverse(const Run& run, const Cholesky& inverse) {
  if (run.a.rows() == 0) return 1;
  const double estimated_norm = 1 / inverse.rcond(1);
  const bool has_overflowed = !std::isfinite(estimated_norm) || !std::isfinite(run.norm_of_a());
  return inverse.rcond() * (has_overflowed ? 1 : estimated_norm / run.norm_of_a());
}

}  // namespace

void run_factor(Run& run) {
  const bool of_inverse = run.options.of_inverse;
  const auto factorize = [&](const Matrix& a, const Jitter& jitter) {
    return of_inverse ? factor_of_inverse(a, run.uplo, jitter) : cholesky(a, run.uplo, jitter);
  };
  std::optional<Cholesky> factor;
  run.time({.label = "Factoring",
            .routine = "PDPOTRF",
            .flops_over_n3 = (of_inverse ? 2.0 : 1.0) / 3,
            .warm_up = [&](const Matrix& small) { factorize(small, {}); },
            .timed =
                [&] {
                  factor = factorize(run.a, run.jitter());
                  run.record_jitter(factor->jitter());
                }});

  Outcome& outcome = run.outcome;
  if (of_inverse) {
    outcome.log_determinant = 0 - factor->log_determinant();
    if (run.options.rcond) outcome.rcond = rcond_from_inverse(run, *factor);
    if (run.checks()) outcome.scaled_rcond = factor->scaled_rcond();
    if (run.options.check_inverse) outcome.inverse_ratio = ratio_of_inverse_factor(run);
  } else {
    outcome.log_determinant = factor->log_determinant();
    run.record_condition(*factor);
    if (run.options.check_solve) outcome.solve_ratio = ratio_of_factor(run, *factor);
  }
  if (run.should_save())
    run.outputs.save_triangular(*run.options.output, run.uplo, run.a, run.problem.names);
}

}  // namespace tilesolve::app
