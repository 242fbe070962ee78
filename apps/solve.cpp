#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "apps/commands.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::app {
namespace {

Run::Work solving(Run& run, const Matrix& b, const Matrix& x, std::function<void()> timed) {
  const auto warm_up = [&run, &b](const Matrix& small) {
    const Matrix ones = run.allocate(small.rows(), std::min<Index>(b.cols(), 64));
    laset(1, 1, ones);
    if (run.options.mixed) solve_mixed(small, ones, run.uplo);
    cholesky(small, run.uplo).solve(ones);
  };
  return {.label = "Solving",
          .routine = "PDPOSV",
          .cubes = 1.0 / 3 + 2.0 * b.cols() / std::max<Index>(b.rows(), 1),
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

void require_finite_solution(const Matrix& x) {
  if (std::isfinite(norm(Norm::Max, x))) return;
  detail::with_element_type(x.precision(), [&]<class T>() {
    std::vector<T> row(x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
      x.read(i, 0, 1, x.cols(), row.data(), 1);
      if (std::ranges::all_of(row, [](T entry) { return std::isfinite(std::abs(entry)); }))
        continue;
      throw Singular("the solution overflows in this precision, in row " + std::to_string(i + 1),
                     i + 1);
    }
  });
}

void run_solve(Run& run) {
  const GeneralMatrixFile& file = *run.problem.rhs;
  const Matrix b = run.allocate(file.rows(), file.cols());
  const Matrix x = run.allocate(file.rows(), file.cols());
  file.load(b);
  run.outcome.right_hand_sides = b.cols();
  (run.options.mixed ? solve_with_refinement : solve_directly)(run, b, x);
  require_finite_solution(x);

  if (run.options.check_solve) {
    const ProgressBar bar = run.progress("Checking", 2.0 * b.cols() / std::max<Index>(b.rows(), 1));
    run.outcome.solve_ratio = solution_ratio(run.judged(), x, b);
  }
  if (!run.should_save()) return;
  Names names = file.names();
  // B's own names come first, unless they are what pandas or R writes for none.
  const bool has_own = !names.rows.empty() && names.rows[0] != "0" && names.rows[0] != "1";
  if (!has_own && !run.problem.names.rows.empty()) names.rows = run.problem.names.rows;
  (file.is_vector() ? save_vector : save)(*run.options.output, x, names);
}

}  // namespace tilesolve::app
