#pragma once

#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail {

/// A rectangle of tiles, seen plainly, transposed or conjugated. Algorithms index what they see,
/// so one loop nest serves both triangles and both sides.
struct Block {
  const TiledMatrix* matrix = nullptr;
  Range stored_rows;
  Range stored_cols;
  bool transposed = false;
  bool conjugated = false;

  Block() = default;
  explicit Block(const TiledMatrix& whole)
      : matrix(&whole), stored_rows(0, whole.tile_rows()), stored_cols(0, whole.tile_cols()) {}

  [[nodiscard]] Index tile_rows() const { return (transposed ? stored_cols : stored_rows).size(); }
  [[nodiscard]] Index tile_cols() const { return (transposed ? stored_rows : stored_cols).size(); }
  [[nodiscard]] bool empty() const { return tile_rows() == 0 || tile_cols() == 0; }

  /// Indices past an edge select nothing, so algorithms need no special first or last step.
  Block operator()(Range rows, Range cols) const {
    Block inner = *this;
    inner.stored_rows = stored_rows.slice(transposed ? cols : rows);
    inner.stored_cols = stored_cols.slice(transposed ? rows : cols);
    return inner;
  }

  /// Calls `visit(i, j)` with the stored indices of each tile that has entries in `part`.
  template <class Visitor>
  void for_each_tile(Part part, Visitor&& visit) const {
    for (Index j = stored_cols.begin; j < stored_cols.end; ++j) {
      for (Index i = stored_rows.begin; i < stored_rows.end; ++i) {
        if (contains(part, i, j)) visit(i, j);
      }
    }
  }
};

inline Block transpose(Block block) {
  block.transposed = !block.transposed;
  return block;
}

inline Block conjugate(Block block) {
  block.conjugated = !block.conjugated;
  return block;
}

inline Block adjoint(const Block& block) { return conjugate(transpose(block)); }

inline Block apply(Op op, const Block& block) {
  return op == Op::NoTrans ? block : op == Op::Trans ? transpose(block) : adjoint(block);
}

/// A triangle, seen as a lower one: U^H is the L of the same Hermitian matrix.
inline Block as_lower(Uplo uplo, const Block& block) {
  return uplo == Uplo::Lower ? block : adjoint(block);
}

}  // namespace tilesolve::detail
