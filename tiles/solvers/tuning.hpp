#pragma once

#include "tilesolve/types.hpp"

// The solvers' limits and thresholds.

namespace tilesolve::detail::tuning {

/// Automatic jitter tries the mean diagonal entry times these powers of ten. A smaller one might
/// get through the factorization, but would leave few correct digits.
constexpr int least_jitter_exponent(bool single) { return single ? -6 : -10; }
/// A matrix that needs a larger one is indefinite, and not by rounding.
inline constexpr int most_jitter_exponent = -2;

/// By then refinement has cost about what a factorization in full precision does.
inline constexpr Index most_refinement_iterations = 50;
/// Rounding can let a singular matrix be factored, and X then grows until any residual passes. So
/// refinement is not believed beyond this condition number.
constexpr double most_refined_condition(bool single) { return single ? 1e6 : 1e10; }

/// The norm estimator's ascent seldom gains after this many steps.
inline constexpr int most_estimator_steps = 4;

}  // namespace tilesolve::detail::tuning
