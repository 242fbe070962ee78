#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "tiles/io/parsed_values.hpp"
#include "tiles/io/table/opening.hpp"

namespace tilesolve::io {

/// Stands for an empty or NA cell. No text parses to this NaN.
inline constexpr std::uint64_t missing_bits = 0x7ff8'0000'0bad'ce11;

struct Row {
  Index line = 0;
  /// Where its values begin, and how many there are. The first cell has one, even if it is a name.
  Index start = 0;
  Index width = 0;
  Index missing_count = 0;  // after the first cell
  Cell first{};
  Cell::Kind first_kind = Cell::Kind::missing;
};

/// The cells of a table below its headings, as numbers.
class Body {
 public:
  Body(const std::filesystem::path& path, const Opening& opening, std::size_t room)
      : values(path, room), path_(path), opening_(opening), room_(room) {}

  void add_row(Index line, std::string_view text);
  /// Adds all the line's cells to the values, and makes no row.
  void add_values(Index line, std::string_view text);
  /// The first cells are parsed only when it is known that they are not names.
  void parse_first_cell(const Row& row);
  /// Refuses a table in which every comma or point could be between thousands.
  void require_clear_decimal_mark() const;

  [[nodiscard]] bool has_fractions() const { return mark_ != '\0'; }
  [[nodiscard]] bool is_missing(const Row& row, Index cell) const {
    return cell >= row.width ||
           std::bit_cast<std::uint64_t>(values.real(row.start + cell)) == missing_bits;
  }

  ParsedValues values;
  std::vector<Row> rows;

 private:
  /// Returns the number of missing cells. `column` is the first one's.
  Index add_cells(Index line, CellCursor& cursor, Index column);
  Value parse(Index line, Index column, const Cell& cell);
  void note_mark(Index line, Index column, std::string_view number, char mark);

  const std::filesystem::path& path_;
  const Opening& opening_;
  std::size_t room_;
  char mark_ = '\0';            // once a number has had one
  bool mark_is_clear_ = false;  // once a number has shown that it is a decimal one
  char scanned_mark_ = '\n';    // that mark, if cells may have it without quotes
  std::string first_marked_;
  Index first_marked_line_ = 0;
};

}  // namespace tilesolve::io
