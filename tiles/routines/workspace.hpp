#pragma once

#include "tiles/algorithms/general.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// Matrices with the model's context, precision and tile size, made as an algorithm asks for them.
/// Destroying the last copy of the result waits for the work, and frees them.
algorithms::Workspace workspace_beside(const Matrix& model);

}  // namespace tilesolve::detail
