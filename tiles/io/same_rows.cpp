#include "tiles/io/same_rows.hpp"

#include <fmt/core.h>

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

}  // namespace

void require_same_rows(Reader& sides, const Names& of_matrix) {
  const Header& header = sides.header();
  for (const auto& names : {of_matrix.rows, of_matrix.cols}) {
    if (const auto row = first_out_of_order(header.names.rows, names)) {
      refuse(sides.path(),
             fmt::format(
                 "row {} is {}, but the matrix's is {}; the rows must be in the matrix's order",
                 *row + 1, excerpt(header.names.rows[*row]), excerpt(names[*row])));
    }
    if (header.names.rows.empty() && header.cols > 1 && !names.empty() && !count_start(names) &&
        are_the_same_names(spelled_first_column(sides), names)) {
      refuse(sides.path(),
             "the first column holds the matrix's row names, but reads as values; give it the "
             "header \"id\", or an empty one");
    }
  }
}

}  // namespace tilesolve::io
