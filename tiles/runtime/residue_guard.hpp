#pragma once

#include <vector>

#include "tiles/runtime/placer.hpp"

// In a Brownian covariance, the rows of a panel are all equal, and so are all its products. Their
// one rounding error does not average out, and cancellation magnifies it. Native sums often have
// none there: k squares of a rounded root of 3 add up to exactly 3k, and their exact sum does not.

namespace tilesolve::detail {

/// Returns the arithmetic to ask of the placer. For such a matrix `auto` is native, and forced
/// residues leave POTRF native and take more moduli after it. If a Cholesky flow may take residues,
/// this waits for earlier work, to look at the matrix.
Arithmetic guard_residues(Placer& placer, std::vector<Task>& tasks, Arithmetic requested);

}  // namespace tilesolve::detail
