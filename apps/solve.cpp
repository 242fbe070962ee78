#include <functional>
#include <optional>
#include <utility>

#include "apps/commands.hpp"
#include "apps/solve_driver.hpp"

namespace tilesolve::app {
namespace {

Run::Work solving(Run& run, const Matrix& b, const Matrix& x, std::function<void()> timed) {
  const auto warm_up = [&run, &b](const Matrix& small) {
    const Matrix ones = ones_for(run, small, b);
    if (run.options.mixed) solve_mixed(small, ones, run.uplo);
    cholesky(small, run.uplo).solve(ones);
  };
  return {.label = "Solving",
          .routine = "PDPOSV",
          .flops_over_n3 = 1.0 / 3 + product_over_n3(run.a, x),
          .warm_up = warm_up,
          .timed = std::move(timed),
          .prepare = [&b, &x] { lacpy(b, x); }};
}

void solve_directly(Run& run, const Matrix& b, const Matrix& x) {
  std::optional<Cholesky> factor;
  run.time(solving(run, b, x, [&] {
    factor = cholesky(run.a, run.uplo, run.jitter());
    run.record_jitter(factor->jitter());
    factor->solve(x);
  }));
  run.outcome.log_determinant = factor->log_determinant();
  run.record_condition(*factor);
}

void solve_with_refinement(Run& run, const Matrix& b, const Matrix& x) {
  // A low-precision factor cannot tell a singular matrix from its neighbours.
  if (run.checks() || run.options.rcond) run.factor_apart();
  MixedSolution solution;
  run.time(solving(run, b, x, [&] {
    solution = solve_mixed(run.a, x, run.uplo, run.jitter());
    run.record_jitter(solution.jitter);
  }));
  run.outcome.mixed = solution;
}

}  // namespace

void run_solve(Run& run) {
  Names names = run.problem.rhs->names();
  // B's own names come first, unless they are what pandas or R writes for none.
  const bool has_own = !names.rows.empty() && names.rows[0] != "0" && names.rows[0] != "1";
  if (!has_own && !run.problem.names.rows.empty()) names.rows = run.problem.names.rows;
  solve_and_save(run, *run.problem.rhs,
                 {.solve = std::bind_front(
                      run.options.mixed ? solve_with_refinement : solve_directly, std::ref(run)),
                  .ratio = [&](const Matrix& x,
                               const Matrix& b) { return solution_ratio(run.judged(), x, b); },
                  .names = std::move(names)});
}

}  // namespace tilesolve::app
