#include "apps/run.hpp"

#include <utility>

namespace tilesolve::app {

Run::Run(const Options& its_options)
    : Run(its_options, Problem(with_writable_files(its_options))) {}

Run::Run(const Options& its_options, Problem its_problem)
    : TimedRun(its_options, its_problem.n, its_problem.n, its_problem.precision,
               its_options.of_inverse ? Uplo::Upper : its_options.uplo.value_or(Uplo::Lower)),
      problem(std::move(its_problem)),
      uplo(*a.triangle()) {
  if (!options.automatic_jitter) outcome.jitter = options.jitter;
}

void Run::load() {
  problem.source->load(uplo, a);
  if (!loaded_norm_ && options.rcond) loaded_norm_ = norm(Norm::One, uplo, a);
  context.wait();
}

Jitter Run::jitter() const {
  if (!options.automatic_jitter) return {};
  return added_jitter_ ? Jitter::fixed(*added_jitter_) : Jitter::automatic(*problem.source);
}

void Run::record_jitter(double added) {
  if (!options.automatic_jitter || added_jitter_) return;
  outcome.jitter = added_jitter_ = added;
  if (added != 0) jittered_ = problem.with_jitter(added);
}

Cholesky Run::factor_apart() {
  load();
  const ProgressBar bar =
      progress(options.rcond ? "Factoring for rcond" : "Factoring for the checks", 1.0 / 3);
  Cholesky factor = cholesky(a, uplo, jitter());
  stop_judging();
  record_jitter(factor.jitter());
  record_condition(factor);
  return factor;
}

void Run::record_condition(const Cholesky& factor) {
  if (options.rcond) outcome.rcond = factor.rcond(norm_of_a());
  if (checks()) outcome.scaled_rcond = factor.scaled_rcond();
}

}  // namespace tilesolve::app
