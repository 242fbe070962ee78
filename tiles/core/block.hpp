#pragma once

#include <functional>

#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail {

/// A rectangle of tiles, seen plainly, transposed, conjugated or reversed. Algorithms index what
/// they see, so one loop nest serves both triangles, both sides and both directions.
struct Block {
  const TiledMatrix* matrix = nullptr;
  Range stored_rows;
  Range stored_cols;
  bool transposed = false;
  bool conjugated = false;
  /// Rows and columns both run backwards. A task's operands are all reversed, or none is.
  bool reversed = false;

  Block() = default;
  explicit Block(const TiledMatrix& whole)
      : matrix(&whole), stored_rows(0, whole.tile_rows()), stored_cols(0, whole.tile_cols()) {}

  [[nodiscard]] Index tile_rows() const { return (transposed ? stored_cols : stored_rows).size(); }
  [[nodiscard]] Index tile_cols() const { return (transposed ? stored_rows : stored_cols).size(); }
  [[nodiscard]] Index rows() const {
    return transposed ? matrix->width(stored_cols) : matrix->height(stored_rows);
  }
  [[nodiscard]] Index cols() const {
    return transposed ? matrix->height(stored_rows) : matrix->width(stored_cols);
  }
  [[nodiscard]] Index diagonal_tiles() const { return std::min(tile_rows(), tile_cols()); }
  [[nodiscard]] bool empty() const { return tile_rows() == 0 || tile_cols() == 0; }

  /// Indices past an edge select nothing, so algorithms need no special first or last step.
  Block operator()(Range rows, Range cols) const {
    const auto slice = reversed ? &Range::slice_from_end : &Range::slice;
    Block inner = *this;
    inner.stored_rows = (stored_rows.*slice)(transposed ? cols : rows);
    inner.stored_cols = (stored_cols.*slice)(transposed ? rows : cols);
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

/// R A R, where R reverses the order of the indices.
inline Block reverse(Block block) {
  block.reversed = !block.reversed;
  return block;
}

/// The block that lies across the diagonal from this one.
inline Block reflect(Symmetry symmetry, const Block& block) {
  return symmetry == Symmetry::Hermitian ? adjoint(block) : transpose(block);
}

inline Block apply(Op op, const Block& block) {
  return op == Op::NoTrans ? block : op == Op::Trans ? transpose(block) : adjoint(block);
}

/// A triangle, seen as a lower one: U^H is the L of the same Hermitian matrix.
inline Block as_lower(Uplo uplo, const Block& block, Symmetry symmetry = Symmetry::Hermitian) {
  return uplo == Uplo::Lower ? block : reflect(symmetry, block);
}

/// Finds a tile on the device that is about to use it.
using Locator = std::function<Address(const TiledMatrix&, Index i, Index j)>;

/// What a kernel is given for a block that is one array on `device`.
View view_of(const Block& block, int device, const Locator& locate);

}  // namespace tilesolve::detail
