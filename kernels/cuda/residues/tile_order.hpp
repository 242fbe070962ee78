#pragma once

#include <algorithm>

#include "kernels/residues/operands.hpp"

namespace tilesolve::detail::residues::device {

/// Numbers the square tiles of C that a product touches. The order runs down bands of a few tile
/// columns, so that the tiles in progress form a square, and share their factors in the cache.
class TileOrder {
 public:
  struct Tile {
    int row;
    int col;
  };

  /// An upper triangle is taken as the transpose of a lower one.
  constexpr TileOrder(int rows, int cols, Fill fill)
      : rows_(fill == Fill::Upper ? cols : rows),
        cols_(fill == Fill::Full ? cols : std::min(rows, cols)),
        fill_(fill) {}

  [[nodiscard]] constexpr int count() const { return count_before(cols_); }

  /// at(), if C is full. It has no loop, which would cost a warp its uniform registers.
  [[nodiscard]] constexpr Tile in_rectangle(int index) const {
    const int first = index / (rows_ * band) * band;
    index -= rows_ * first;
    const int width = std::min(cols_ - first, int{band});
    return {index / width, first + index % width};
  }

  [[nodiscard]] constexpr Tile at(int index) const {
    if (fill_ == Fill::Full) return in_rectangle(index);
    int first = 0;
    while (first + band < cols_ && count_before(first + band) <= index) first += band;
    index -= count_before(first);
    const int width = std::min(cols_ - first, int{band});
    int row = first;
    for (int length = 1; length < width && index >= length; ++length, ++row) index -= length;
    row += index / width;
    const int col = first + index % width;
    return fill_ == Fill::Lower ? Tile{row, col} : Tile{col, row};
  }

 private:
  static constexpr int band = 8;  // an H100 works on 66 tiles at once

  [[nodiscard]] constexpr int count_before(int col) const {
    return rows_ * col - (fill_ == Fill::Full ? 0 : col * (col - 1) / 2);
  }

  int rows_;
  int cols_;
  Fill fill_;
};

}  // namespace tilesolve::detail::residues::device
