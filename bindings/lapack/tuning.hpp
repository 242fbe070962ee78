#pragma once

#include "tilesolve/types.hpp"

// The LAPACK layer's tuning constants. docs/lapack.md has the measurements.

namespace tilesolve::lapack::tuning {

/// Below this order, the system's LAPACK is done before a GPU has the matrix and gives it back.
inline constexpr int least_order = 2048;
/// A solve with fewer right-hand sides is bound by the bus, and gains only from a larger order.
inline constexpr int many_right_hand_sides = 1024;
inline constexpr int least_order_of_thin_solve = 4096;

/// getri asks for this many columns of workspace. We use none, but a call that is handed over is
/// slow without room for the reference's blocks.
inline constexpr Index getri_workspace_columns = 64;

}  // namespace tilesolve::lapack::tuning
