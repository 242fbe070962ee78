#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tiles/core/task.hpp"

// A step of a factorization multiplies one tile row or column many times. Such products form a
// group, in which each tile is converted to residues once.

namespace tilesolve::detail {

/// A or B in the product A B^T, so the inner index runs along its columns.
struct Factor {
  Block block;
  /// As it is seen. A triangle is a single tile.
  Part part = Part::Full;

  /// Its tile rows, numbered as in its whole matrix.
  [[nodiscard]] Range rows() const {
    return block.transposed ? block.stored_cols : block.stored_rows;
  }
};

/// Of a gemm, a herk or a trmm.
Factor factor_of(const Task& product, Side side);

/// The tile column from which a group takes its factors on one side, or on both.
class GroupColumn {
 public:
  explicit GroupColumn(const Factor& first);

  /// The matrix that it is a column of.
  [[nodiscard]] Block whole() const;
  /// Whether `factor` is some of its rows.
  [[nodiscard]] bool holds(const Factor& factor) const;

  void use(const Factor& factor);
  /// From the first tile row that is used to the last.
  [[nodiscard]] Range span() const;
  [[nodiscard]] std::vector<Factor> used() const;
  /// Those of the tile rows that are still to be converted. They then count as converted.
  std::vector<Factor> take_unconverted(Range tiles);

 private:
  [[nodiscard]] std::vector<Factor> runs(Range tiles, bool with_converted) const;

  Block column_;
  std::vector<std::optional<Part>> parts_;  // by tile row, if it is used
  std::vector<bool> is_converted_;
};

/// Products of one step on the same two tile columns, whose factors do not change meanwhile.
class ProductGroup {
 public:
  /// Of the first task, which suits residues, and as many of the next as can join it.
  explicit ProductGroup(std::span<const Task> following);

  /// The products, and the other tasks among them.
  [[nodiscard]] std::span<const Task> tasks() const { return tasks_; }
  /// Whether both sides take the same column, as in A A^H.
  [[nodiscard]] bool is_gram() const { return columns_.size() == 1; }
  GroupColumn& column(Side side) { return side == Side::Left ? columns_.front() : columns_.back(); }

 private:
  std::span<const Task> tasks_;
  std::vector<GroupColumn> columns_;
};

}  // namespace tilesolve::detail
