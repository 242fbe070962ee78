#pragma once

#include "tiles/algorithms/general.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// Matrices with the model's context, precision and tile size, made as an algorithm asks for them.
/// They go with the last copy of the result, which therefore waits for the work.
algorithms::Workspace workspace_beside(const Matrix& model);

}  // namespace tilesolve::detail
