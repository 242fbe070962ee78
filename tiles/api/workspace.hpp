#pragma once

#include <functional>

#include "tiles/algorithms/general.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// Matrices with the model's context, precision and tile size, made as an algorithm asks for them.
/// They go with the last copy of the result, which therefore waits for the work.
algorithms::Workspace workspace_beside(const Matrix& model);

/// The first rows and columns of a matrix, in the same memory. No one call may take both.
Matrix leading(const Matrix& matrix, Index rows, Index cols);

}  // namespace tilesolve::detail
