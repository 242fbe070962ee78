#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/internals.hpp"
#include "tiles/solvers/scaled_system.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/cholesky.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

// Conjugate gradients on all the columns at once. The first step is one of plain refinement. Each
// direction is made conjugate to the last explicitly (Notay, 2000), because rounding makes the
// preconditioner differ from call to call.
class ConjugateGradients {
 public:
  explicit ConjugateGradients(ScaledSystem& system)
      : system_(system),
        x_(system.vectors()),
        r_(system.vectors()),
        p_(system.vectors()),
        q_(system.vectors()),
        z_(system.vectors()) {}

  // Sets the system's solution if it converges.
  bool run(Index& iterations) {
    laset(0, 0, x_);
    system_.right_hand_sides(r_);
    std::vector<double> curvatures;  // of the last directions
    while (true) {
      if (!mark_unfinished(1)) {
        // The recurrence drifts from the true residual, which cannot be computed as exactly.
        system_.residuals(x_, r_);
        if (!mark_unfinished(std::sqrt(std::max<double>(x_.rows(), 16)))) break;
        curvatures.clear();
      }
      if (iterations == tuning::most_refinement_iterations) return false;
      ++iterations;

      system_.precondition(r_, z_);
      if (!curvatures.empty()) system_.add(quotients(-1, system_.dots(z_, q_), curvatures), p_, z_);
      std::swap(p_, z_);
      system_.multiply(p_, q_);
      curvatures = system_.dots(p_, q_);
      if (!std::ranges::all_of(unfinished_, [&](Index j) { return curvatures[j] >= 0; }))
        return false;
      const std::vector<double> slopes = system_.dots(p_, r_);
      system_.add(quotients(1, slopes, curvatures), p_, x_);
      system_.add(quotients(-1, slopes, curvatures), q_, r_);
    }
    if (seems_singular()) return false;
    system_.set_solution(x_);
    return true;
  }

 private:
  // B is near 1, so this is a lower bound on the condition number.
  [[nodiscard]] bool seems_singular() const {
    return system_.norm() * largest_of(system_.maxima(x_)) >
           tuning::most_refined_condition(is_single(x_.precision()));
  }

  // Those whose backward error is over so many unit roundoffs. Returns whether there are any.
  bool mark_unfinished(double roundoffs) {
    const double tolerance = roundoffs * unit_roundoff(x_.precision()) * system_.norm();
    const std::vector<double> r_norms = system_.maxima(r_);
    const std::vector<double> x_norms = system_.maxima(x_);
    unfinished_.clear();
    for (Index j = 0; j < x_.cols(); ++j) {
      if (!(r_norms[j] <= tolerance * x_norms[j] && std::isfinite(x_norms[j])))
        unfinished_.push_back(j);
    }
    return !unfinished_.empty();
  }

  // Zero for the finished columns, which so stay as they are. A direction can also vanish, when
  // only rounding is left along the last one; the next then starts afresh.
  [[nodiscard]] std::vector<double> quotients(double sign, const std::vector<double>& above,
                                              const std::vector<double>& below) const {
    std::vector<double> result(above.size());
    for (const Index j : unfinished_) result[j] = below[j] > 0 ? sign * above[j] / below[j] : 0;
    return result;
  }

  ScaledSystem& system_;
  Matrix x_, r_, p_, q_, z_;
  std::vector<Index> unfinished_;
};

bool refine(Uplo uplo, const Matrix& a, const Matrix& b, Index& iterations) {
  ScaledSystem system(uplo, a, b);
  return system.factor() && ConjugateGradients(system).run(iterations);
}

// Returns the jitter.
double solve_by_copy(Uplo uplo, const Matrix& a, const Matrix& b, const Jitter& jitter) {
  const Matrix factor = allocate_triangle_like(uplo, a);
  const double added = SolverInternals::attempt_with(jitter, uplo, a, [&](auto diagonal) {
    lacpy(uplo, a, factor);
    factor_in_place(uplo, factor);
    return dependence_in_factor(uplo, factor, diagonal);
  });
  potrs(uplo, factor, b);
  engine_of(a).wait();
  return added;
}

}  // namespace

MixedSolution solve_mixed(const Matrix& a, const Matrix& b, Uplo uplo, const Jitter& jitter) {
  require_triangle(uplo, a);
  require_side(Side::Left, a, b);
  const auto m = conformed({a, b});
  if (!engine_of(a).refines(a.precision(), b.rows(), b.cols()))
    return {.jitter = solve_by_copy(uplo, m[0], m[1], jitter)};
  MixedSolution result;
  const double added = SolverInternals::attempt_with(
      jitter, uplo, m[0], [&](auto diagonal) -> std::optional<Dependence> {
        result = {};
        result.fell_back = !refine(uplo, m[0], m[1], result.iterations);
        if (!result.fell_back) return std::nullopt;
        factor_in_place(uplo, m[0]);
        return dependence_in_factor(uplo, m[0], diagonal);
      });
  if (result.fell_back) potrs(uplo, m[0], m[1]);
  engine_of(a).wait();
  result.jitter = added;
  return result;
}

}  // namespace tilesolve
