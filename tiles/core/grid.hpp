#pragma once

#include "tiles/core/tiled_matrix.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::detail {

constexpr int device_count(Grid grid) { return grid.rows * grid.cols; }

/// Two-dimensional and block-cyclic.
constexpr int owner_of(Grid grid, Index i, Index j) {
  return static_cast<int>(i % grid.rows * grid.cols + j % grid.cols);
}

/// What one device reads in a step: its part of a tile column and of a tile row.
constexpr Index tiles_of_a_step(Grid grid, Index tile_rows, Index tile_cols) {
  return ceil_div(tile_rows, grid.rows) + ceil_div(tile_cols, grid.cols);
}

constexpr Grid squarest_grid(int devices) {
  int rows = 1;
  for (int candidate = 2; candidate * candidate <= devices; ++candidate) {
    if (devices % candidate == 0) rows = candidate;
  }
  return {rows, devices / rows};
}

}  // namespace tilesolve::detail
