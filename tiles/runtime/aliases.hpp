#pragma once

#include "tilesolve/matrix.hpp"

// Other matrices in a matrix's memory, which must outlive them. No one flow may take both.

namespace tilesolve::detail {

/// The first rows and columns.
Matrix leading(const Matrix& matrix, Index rows, Index cols);

/// With squares of `span` x `span` tiles as its tiles, each of which must lie in one array.
Matrix coarsened(const Matrix& matrix, Index span);

}  // namespace tilesolve::detail
