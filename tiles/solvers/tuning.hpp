#pragma once

#include <cmath>

#include "tilesolve/types.hpp"

// The solvers' limits and thresholds.

namespace tilesolve::detail::tuning {

/// Automatic jitter tries the mean diagonal entry times these powers of ten. A smaller one might
/// get through the factorization, but would leave few correct digits.
constexpr int least_jitter_exponent(bool single) { return single ? -6 : -10; }
/// A matrix that needs a larger one is indefinite, and not by rounding.
inline constexpr int most_jitter_exponent = -2;
/// A jitter has to take the matrix this far from singular, in eps. The least one is 8 eps in single
/// precision, so singular_distance would always pass it over.
inline constexpr double least_jittered_distance = 4;
/// An automatic jitter over this share of a diagonal entry is warned of.
inline constexpr double most_jitter_share = 0.1;

/// A matrix this close to a singular one, in eps and after scaling, counts as singular. Rounding
/// leaves the covariance of dependent columns up to 6 away, and longer sums somewhat more.
inline double singular_distance(Index n) { return 16 + std::sqrt(static_cast<double>(n)) / 4; }
/// A pivot under this share of its scale calls for inverse iteration. A singular matrix has one
/// near eps. If the last dependent column has little weight, that can grow to sqrt(N eps) before an
/// earlier pivot is as small.
constexpr double small_pivot(bool single) { return single ? 2e-2 : 1e-4; }
/// The first step turns towards the null vector, and the second measures the growth along it.
inline constexpr int inverse_iteration_steps = 2;
/// Of LU's rounding errors. So many vectors cost a solve little more than one.
inline constexpr Index rounding_samples = 8;
/// Their mean can fall short by this factor, where few entries take part in the dependence.
inline constexpr double rounding_margin = 2;

/// Least squares needs columns of length 1 to be this far from dependent, in eps.
inline double rank_distance(Index longer_side) {
  return 2 + std::sqrt(static_cast<double>(longer_side));
}

/// By then refinement has cost about what a factorization in full precision does.
inline constexpr Index most_refinement_iterations = 50;
/// Rounding can let a singular matrix be factored, and X then grows until any residual passes. So
/// refinement is not believed beyond this condition number.
constexpr double most_refined_condition(bool single) { return single ? 1e6 : 1e10; }

/// The norm estimator's ascent seldom gains after this many steps.
inline constexpr int most_estimator_steps = 4;

}  // namespace tilesolve::detail::tuning
