#pragma once

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// Refuses right-hand sides whose file shows that their rows are not the matrix's, in its order.
void require_same_rows(Reader& sides, const Names& of_matrix);

}  // namespace tilesolve::io
