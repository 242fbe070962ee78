#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tiles/io/line_reader.hpp"

namespace tilesolve::io {

/// As a separator, any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct Cell {
  enum class Kind { missing, number, text };

  /// Without its quotes, or the blanks around it.
  std::string text;
  bool quoted = false;

  bool operator==(const Cell&) const = default;

  /// A number may have either decimal mark. NA and its like are missing, as an empty cell is.
  [[nodiscard]] Kind kind() const;
  /// If it is digits alone.
  [[nodiscard]] std::optional<Index> whole_number() const;
};

using Cells = std::vector<Cell>;

bool means_missing(std::string_view text);
/// Or a whole number.
bool is_decimal_comma_number(std::string_view text);

/// Walks along the cells of a line.
class CellCursor {
 public:
  CellCursor(std::string_view line, char separator)
      : at_(line.begin()), end_(line.end()), separator_(separator) {
    skip_padding();
  }

  /// An empty last cell does not count.
  [[nodiscard]] bool done() const { return at_ == end_; }
  Cell take();

  /// The fast way to take a cell, if `scan(begin, end)` returns the end of all that is in it.
  template <class Scan>
  bool take_if(Scan scan) {
    const char* stop = scan(at_, end_);
    if (stop == nullptr) return false;
    if (stop != end_ && *stop != separator_ && !(separator_ == blanks && is_blank(*stop))) {
      return false;
    }
    at_ = stop == end_ ? stop : stop + 1;
    skip_padding();
    return true;
  }

 private:
  void skip_padding() {
    while (at_ != end_ && is_blank(*at_) && (separator_ != '\t' || *at_ != '\t')) ++at_;
  }

  const char* at_;
  const char* end_;
  char separator_;
};

/// Leaves out the empty cells at the end.
Cells cells_of(std::string_view line, char separator);

/// The lines of a table, joined where a quoted name holds a line break.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path) : lines_(path) {}

  /// Moves to the next record that is not blank.
  bool next() {
    if (!lines_.next()) return false;
    text_ = lines_.line();
    number_ = lines_.number();
    if (text_.find('"') != std::string_view::npos) join_quoted_lines();
    return true;
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Index line_number() const { return number_; }

 private:
  void join_quoted_lines();

  LineReader lines_;
  std::string joined_;
  std::string_view text_;
  Index number_ = 0;
};

}  // namespace tilesolve::io
