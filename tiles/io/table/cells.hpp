#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tiles/io/numbers.hpp"

namespace tilesolve::io {

/// As a delimiter, any run of spaces and tabs.
inline constexpr char blanks = ' ';
/// The delimiter of a single column.
inline constexpr char no_delimiter = '\n';

/// An index, a family's id and an individual's.
inline constexpr Index most_name_columns = 3;

struct Cell {
  /// Without its quotes, or the blanks around it.
  std::string text;
  bool quoted = false;
  /// Only cells_of() finds these. An empty cell or NA is neither.
  bool is_number = false;
  bool is_word = false;
};

using Cells = std::vector<Cell>;
using Rows = std::span<const Cells>;

inline Index count_words(const Cells& cells, Index first) {
  return std::ranges::count_if(std::next(cells.begin(), std::min(first, std::ssize(cells))),
                               cells.end(), &Cell::is_word);
}

inline bool has_loose_comma(const Cell& cell) {
  return cell.is_word && !cell.quoted && has(cell.text, ',');
}

inline Index widest(Rows rows) {
  return std::ssize(*std::ranges::max_element(rows, {}, &Cells::size));
}

constexpr bool may_delimit(char letter) {
  return letter == ',' || letter == ';' || letter == '|' || is_blank(letter);
}

/// Empty, NA and their like.
bool means_missing(std::string_view text);

/// From `from` on, the first quote that is not doubled, and that a cell may end after.
std::size_t closing_quote(std::string_view text, std::size_t from);

/// Walks along the cells of a line.
class CellCursor {
 public:
  /// With `buffer`, which must last as `line` must, take_number() reads decimal commas.
  CellCursor(std::string_view line, char delimiter, std::string* buffer = nullptr);

  /// Empty cells at the end do not count.
  [[nodiscard]] bool has_more() const { return at_ != end_; }
  /// Past the end, the cells are empty.
  Cell take();

  /// The fast way, which leaves all but a real number in C's spelling to take().
  bool take_number(double& number) {
    // For one digit, as of a genotype, the library's call would take half of the time.
    if (end_ - at_ > 2 && is_digit(at_[0]) && at_[1] == delimiter_ && !is_blank(at_[2])) {
      number = at_[0] - '0';
      at_ += 2;
      return true;
    }
    const char* from = respelled_ + (at_ - begin_);
    const bool quoted = at_ != end_ && *at_ == '"';
    const char* past = scan_number(quoted ? from + 1 : from, from + (end_ - at_), number);
    if (past == nullptr) return false;
    const char* stop = at_ + (past - from);
    if (quoted && (stop == end_ || *stop++ != '"')) return false;
    if (stop != end_ && *stop != delimiter_ && !(delimiter_ == blanks && is_blank(*stop)))
      return false;
    at_ = stop == end_ ? stop : stop + 1;
    skip_padding();
    return true;
  }

 private:
  void skip_padding() {
    while (at_ != end_ && is_blank(*at_) && (delimiter_ != '\t' || *at_ != '\t')) ++at_;
  }

  const char* begin_;
  const char* respelled_;  // the same text, with decimal points
  const char* at_;
  const char* end_;
  char delimiter_;
};

/// Leaves out the empty cells at the end, but gives at least one. Without `decimal`, a number may
/// have either mark.
Cells cells_of(std::string_view line, char delimiter, std::optional<char> decimal = {});

}  // namespace tilesolve::io
