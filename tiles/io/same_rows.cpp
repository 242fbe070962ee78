#include "tiles/io/same_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiles/io/table/names.hpp"

namespace tilesolve::io {
namespace {

std::vector<std::string> spelled_first_column(Reader& reader) {
  reader.prepare();
  std::vector<std::string> cells;
  for (Index row = 0; row < reader.header().rows; ++row) {
    const Value value = reader.header().by_rows ? reader.entry(0, row) : reader.entry(row, 0);
    cells.push_back(fmt::format("{:.17g}", value.real()));
  }
  return cells;
}

void require_same_order(Reader& sides, const std::vector<std::string>& names) {
  const Header& header = sides.header();
  auto row = first_out_of_order(header.names.rows, names);
  if (!row) row = first_exception(header.names.rows, names);
  if (row) {
    refuse(
        sides.path(),
        fmt::format("row {} is {}, but the matrix's is {}; the rows must be in the matrix's order",
                    *row + 1, excerpt(header.names.rows[*row]), excerpt(names[*row])));
  }
  if (header.names.rows.empty() && header.cols > 1 && !names.empty() && !count_start(names) &&
      are_the_same_names(spelled_first_column(sides), names)) {
    refuse(sides.path(),
           "the first column holds the matrix's row names, but reads as values; give "
           "--rhs-row-names yes");
  }
}

// If two files skip different rows, those that are left no longer belong together.
void require_same_gaps(const Reader& one, const Reader& other) {
  const Header& header = one.header();
  const auto& others = other.header().skipped_lines;
  const bool other_has_gaps = std::ranges::any_of(others, [&](const SkippedLine& skipped) {
    return skipped.is_empty_row || skipped.row < other.header().rows;
  });
  const auto count_at = [](const std::vector<SkippedLine>& lines, Index row) {
    return std::ranges::upper_bound(lines, row, {}, &SkippedLine::row) -
           std::ranges::lower_bound(lines, row, {}, &SkippedLine::row);
  };
  for (const auto& [row, line, is_empty_row] : header.skipped_lines) {
    if (row == header.rows || !(is_empty_row || other_has_gaps)) continue;
    if (count_at(header.skipped_lines, row) <= count_at(others, row)) continue;
    refuse(
        one.path(), line,
        fmt::format("this row is empty, but {} has no empty row at that place, so the rows may not "
                    "belong together; remove the empty rows, and their partners",
                    other.path().string()));
  }
}

}  // namespace

void require_same_rows(Reader& sides, const Reader& matrix, bool hermitian) {
  const Header& header = matrix.header();
  if (header.samples && header.samples == sides.header().samples) return;  // matched by id
  require_same_order(sides, header.names.rows);
  if (hermitian) require_same_order(sides, header.names.cols);
  if (hermitian && !sides.header().names.rows.empty())
    require_same_order(sides, header.commented_names);
  if (!header.names.rows.empty() && header.names.rows == sides.header().names.rows) return;
  require_same_gaps(matrix, sides);
  require_same_gaps(sides, matrix);
}

}  // namespace tilesolve::io
