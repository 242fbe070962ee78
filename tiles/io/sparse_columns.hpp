#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tiles/io/patch.hpp"

namespace tilesolve::io {

/// Entries that come in any order, each with its place.
class SparseColumns {
 public:
  explicit SparseColumns(Index cols) : columns_(cols) {}

  static double bytes_for(Index cols, Index entries) {
    return static_cast<double>(cols) * sizeof(std::vector<Entry>) +
           static_cast<double>(entries) * sizeof(Entry);
  }

  /// `was_mirrored` says that the file has it across the diagonal.
  void add(Index row, Index col, Value value, bool was_mirrored) {
    columns_[col].push_back({value, static_cast<std::uint32_t>(row), was_mirrored});
  }

  /// Sums repeated entries. Returns the row and column of one that came from both sides, if any.
  std::optional<std::pair<Index, Index>> finish() {
    for (Index col = 0; col < std::ssize(columns_); ++col) {
      auto& column = columns_[col];
      if (!std::ranges::is_sorted(column, {}, &Entry::row)) {
        std::ranges::stable_sort(column, {}, &Entry::row);
      }
      std::size_t kept = 0;
      for (const Entry& entry : column) {
        if (kept == 0 || column[kept - 1].row != entry.row) {
          column[kept++] = entry;
        } else if (column[kept - 1].was_mirrored == entry.was_mirrored) {
          column[kept - 1].value += entry.value;
        } else {
          return std::pair<Index, Index>(entry.row, col);
        }
      }
      column.resize(kept);
    }
    return std::nullopt;
  }

  template <Element T>
  void read(const Patch<T>& patch) const {
    for (Index j = patch.cols.begin; j < patch.cols.end; ++j) {
      std::fill_n(patch.column(j), patch.rows.size(), T{});
      const auto& column = columns_[j];
      for (auto entry = std::ranges::lower_bound(column, patch.rows.begin, {}, &Entry::row);
           entry != column.end() && entry->row < patch.rows.end; ++entry) {
        patch(entry->row, j) = converted<T>(entry->value);
      }
    }
  }

 private:
  struct Entry {
    Value value;
    std::uint32_t row;
    bool was_mirrored;
  };

  std::vector<std::vector<Entry>> columns_;
};

}  // namespace tilesolve::io
