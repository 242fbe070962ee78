#pragma once

#include <optional>
#include <vector>

#include "tiles/io/table/cells.hpp"
#include "tiles/io/table/records.hpp"

namespace tilesolve::io {

/// A sample's lines as one delimiter cuts them. They are counted from 0.
struct Cut {
  Cut(const Sample& its_sample, char its_delimiter, std::optional<char> decimal);

  [[nodiscard]] Index size() const { return std::ssize(lines); }
  [[nodiscard]] Rows from(Index line) const { return Rows(lines).subspan(line); }
  [[nodiscard]] Index width_of(Index line) const {
    return line >= 0 && line < size() ? std::ssize(lines[line]) : 0;
  }
  [[nodiscard]] Index width_from(Index line) const;
  [[nodiscard]] Index number_of(Index line) const {
    return line < 0 ? 0 : sample->first[line].line;
  }
  [[nodiscard]] Index row_count() const;
  /// The line above `top` that is a header and not a title, if there is one.
  [[nodiscard]] std::optional<Index> heading() const;
  /// In lines like 1,5, whether the header or the digits speak against this delimiter.
  [[nodiscard]] bool mistakes_commas(bool square) const;

  const Sample* sample;
  char delimiter;
  std::vector<Cells> lines;
  Cells last;
  /// The first line that may be a row of values.
  Index top = 0;
};

/// Those that make rows of as many lines as any other does.
std::vector<Cut> plausible_cuts(const Sample& sample, std::optional<char> decimal);

}  // namespace tilesolve::io
