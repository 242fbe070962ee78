#include "apps/solve_driver.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "apps/tuning.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::app {
namespace {

// Solves pass an overflow on, and the checks may be off.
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

}  // namespace

void solve_and_save(TimedRun& run, const GeneralMatrixFile& rhs, const SolveMethod& method) {
  const Matrix b = run.allocate(rhs.rows(), rhs.cols());
  const Matrix x = run.allocate(run.a.cols(), rhs.cols());
  rhs.load(b);
  run.outcome.right_hand_sides = b.cols();
  method.solve(b, x);
  require_finite_solution(x);

  if (run.options.check_solve) {
    const ProgressBar bar = run.progress("Checking", product_over_n3(run.a, x));
    run.outcome.solve_ratio = method.ratio(x, b);
  }
  if (!run.should_save()) return;
  if (rhs.is_vector()) return run.outputs.save_vector(*run.options.output, x, method.names);
  run.outputs.save(*run.options.output, x, method.names);
}

Matrix ones_for(TimedRun& run, const Matrix& small, const Matrix& b) {
  Matrix ones = run.allocate(small.rows(), std::min<Index>(b.cols(), tuning::warm_up_vectors));
  laset(1, 1, ones);
  return ones;
}

double product_over_n3(const Matrix& a, const Matrix& x) {
  return over_n3(a, 2.0 * a.rows() * a.cols() * x.cols());
}

}  // namespace tilesolve::app
