#pragma once

#include <optional>
#include <vector>

#include "tiles/io/table/cells.hpp"
#include "tiles/io/table/records.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve::io {

/// A sample's lines as one delimiter cuts them. They are counted from 0.
struct Cut {
  Cut(const Sample& its_sample, char its_delimiter, std::optional<char> decimal);

  [[nodiscard]] Index size() const { return std::ssize(lines); }
  [[nodiscard]] Rows from(Index line) const { return Rows(lines).subspan(line); }
  [[nodiscard]] Index width_of(Index line) const {
    return line >= 0 && line < size() ? std::ssize(lines[line]) : 0;
  }
  /// The same, with the empty cells at its end.
  [[nodiscard]] Index length_of(Index line) const;
  /// Whether the rows from this one on grow as a lower triangle's do.
  [[nodiscard]] bool starts_triangle(Index line, Index names) const;
  /// The line above `top` that is a header and not a title, if there is one.
  [[nodiscard]] std::optional<Index> heading() const;

  const Sample* sample;
  char delimiter;
  std::vector<Cells> lines;
  /// The first line that may be a row of values.
  Index top = 0;
};

/// Those that make the most rows.
std::vector<Cut> plausible_cuts(const Sample& sample, const TableFormat& given);

}  // namespace tilesolve::io
