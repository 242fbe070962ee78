#pragma once

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// Refuses right-hand sides whose file shows that their rows are not the matrix's, in its order.
/// A Hermitian matrix's columns stand for its rows too.
void require_same_rows(Reader& sides, const Reader& matrix, bool hermitian);

}  // namespace tilesolve::io
