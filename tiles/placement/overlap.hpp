#pragma once

#include <algorithm>

#include "tiles/core/block.hpp"

// Where a user's array, which says where in the matrix it begins, meets the tiles.

namespace tilesolve::detail {

inline Block tiles_under(const View& array, const TiledMatrix& matrix) {
  const auto tiles_of = [&](Index first, Index count) {
    return Range(first / matrix.tile_size, ceil_div(first + count, matrix.tile_size));
  };
  return Block{matrix}(tiles_of(array.first_row, array.rows),
                       tiles_of(array.first_col, array.cols));
}

/// The entries that `view` has in common with `other`.
inline View shared_with(const View& other, const View& view) {
  const Index row = std::max(view.first_row, other.first_row);
  const Index col = std::max(view.first_col, other.first_col);
  return view.block(row - view.first_row, col - view.first_col,
                    std::min(view.first_row + view.rows, other.first_row + other.rows) - row,
                    std::min(view.first_col + view.cols, other.first_col + other.cols) - col);
}

}  // namespace tilesolve::detail
