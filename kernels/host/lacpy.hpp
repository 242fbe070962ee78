#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "tiles/core/call.hpp"

namespace tilesolve::detail::host {

/// The rows of column `col` of a view that lie in `part`, as [begin, end).
inline std::pair<Index, Index> rows_in(Part part, const View& view, Index col) {
  const Index diagonal = view.first_col + col - view.first_row;
  return {part == Part::Lower ? std::clamp<Index>(diagonal, 0, view.rows) : 0,
          part == Part::Upper ? std::clamp<Index>(diagonal + 1, 0, view.rows) : view.rows};
}

inline void copy_column(Part part, const View& from, const View& to, Index col) {
  const auto [begin, end] = rows_in(part, from, col);
  const View column = from.block(begin, col, end - begin, 1);
  std::memcpy(to.block(begin, col, end - begin, 1).data, column.data, column.bytes());
}

}  // namespace tilesolve::detail::host
