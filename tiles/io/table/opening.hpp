#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "tiles/io/table/cells.hpp"

namespace tilesolve::io {

struct Record {
  Index line = 0;
  std::string text;
};

/// A line that is not a row of values.
struct Heading {
  Index line = 0;
  Cells cells;
  bool is_comment = false;
  /// It ends in a separator, as a spreadsheet's title does.
  bool is_padded = false;
};

/// What the first lines of a table show.
struct Opening {
  char separator = '\t';
  /// Some numbers have no quotes, so that one in quotes is a name.
  bool quotes_mark_names = false;
  /// Except that a decimal comma needs them, if commas separate and only whole numbers go without.
  bool quotes_decimal_commas = false;
  /// Comments, titles and perhaps a header, in their order.
  std::vector<Heading> headings;
  /// The last of those is a header that reads like a row of values.
  bool ends_in_numeric_header = false;
  /// The lines after them that have been read already.
  std::vector<Record> first_rows;
  /// Names in the headings that begin like a comment.
  std::unordered_set<std::string> marked_names;

  [[nodiscard]] Cell::Kind kind_of(const Cell& cell) const;
  /// Whether a line is a comment, or holds separators alone.
  [[nodiscard]] bool is_skipped(std::string_view line) const;
};

/// Refuses a file that is not text, or has no numbers near its start.
Opening read_opening(const std::filesystem::path& path, RecordReader& records, bool square);

}  // namespace tilesolve::io
