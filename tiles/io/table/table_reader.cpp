// CSV, TSV, and numbers apart by blanks: parses a table by the reading that was chosen for it.

#include <fmt/format.h>

#include <algorithm>

#include "tiles/io/numbers.hpp"
#include "tiles/io/phenotypes.hpp"
#include "tiles/io/table/choice.hpp"
#include "tiles/io/table/labels.hpp"
#include "tiles/io/table/names.hpp"
#include "tiles/io/table/records.hpp"
#include "tiles/io/text_reader.hpp"

namespace tilesolve::io {
namespace {

class Table final : public TextReader {
 public:
  Table(const std::filesystem::path& path, const Expectation& expected)
      : TextReader(path, expected.room),
        expected_(expected),
        reading_(choose_reading(path, expected)) {
    header_.rows = reading_.rows;
    header_.cols = reading_.cols;
    header_.stored = reading_.stored;
    header_.warnings = reading_.warnings;
    name_columns();
    parse();
    header_.table = {!reading_.header.empty(), reading_.name_columns > 0, reading_.delimiter,
                     reading_.decimal};
    if (values_.is_complex()) header_.precision = Precision::ComplexDouble;
    if (expected.square) require_square();
    if (header_.rows == 1 && header_.cols > 1 && header_.cols == expected.rows) {
      std::swap(header_.rows, header_.cols);
      std::swap(header_.names.rows, header_.names.cols);
      header_.by_rows = false;
    } else {
      if (expected.samples)
        places_ = match_samples(path, reading_, std::move(ids_), expected, values_, header_);
      warn_of_later_columns();
    }
    header_.is_vector = header_.cols == 1;
  }

 private:
  template <class... Arguments>
  [[noreturn]] void refuse_at(Index line, fmt::format_string<Arguments...> cause,
                              Arguments&&... arguments) const {
    refuse(path(), line, fmt::format(cause, std::forward<Arguments>(arguments)...));
  }

  void name_columns() {
    const Cells& cells = reading_.header;
    if (!reading_.has_fitting_header()) {
      refuse_at(reading_.line_above,
                "the header has {} cells, but the rows below it have {}; if it is a title, begin "
                "it with #",
                cells.size(), reading_.name_columns + header_.cols);
    }
    if (cells.empty() && std::ssize(reading_.comment) == header_.cols)
      std::ranges::transform(reading_.comment, std::back_inserter(header_.commented_names),
                             name_in);
    if (cells.empty()) return;
    const auto first = cells.end() - header_.cols;
    std::transform(first, cells.end(), std::back_inserter(header_.names.cols), name_in);
    if (first != cells.begin()) header_.names.corner = name_in(first[-1]);
  }

  void parse() {
    Index row = 0;
    for (RecordReader records(path()); records.advance();) {
      if (records.line() <= reading_.line_above) continue;
      if (records.kind() != RecordReader::Kind::cells) {
        note_skipped(records, row);
        continue;
      }
      line_ = records.line();
      CellCursor cursor(records.text(), reading_.delimiter,
                        reading_.decimal == ',' ? &with_points_ : nullptr);
      reading_.is_list ? parse_values(cursor) : parse_row(row, cursor);
      ++row;
    }
    const Index n = reading_.size;
    if (reading_.is_list && values_.size() < n * n)
      refuse_at(reading_.first_line,
                "this says that N is {}, but the file ends after {} of the {} values", n,
                values_.size(), n * n);
    if (!reading_.is_list && row != header_.rows)
      refuse(path(), "the file changed while it was read");
  }

  void note_skipped(const RecordReader& records, Index row) {
    using Kind = RecordReader::Kind;
    const bool is_empty_row = records.kind() == Kind::empty_row;
    const bool is_inside =
        row > 0 || !reading_.header.empty() || (is_empty_row && reading_.line_above == 0);
    if (is_inside && (records.kind() != Kind::blank || reading_.delimiter == no_delimiter))
      header_.skipped_lines.push_back({row, records.line(), is_empty_row});
  }

  void parse_values(CellCursor& cursor) {
    const Index n = reading_.size;
    if (line_ == reading_.first_line) cursor.take();
    for (Index column = 1; cursor.has_more(); ++column) {
      if (!take_value(cursor, column)) refuse(path(), line_, "a cell is empty or NA");
    }
    if (values_.size() > n * n)
      refuse_at(line_, "there are more than the {} values for N = {}, which line {} gives", n * n,
                n, reading_.first_line);
  }

  void parse_row(Index row, CellCursor& cursor) {
    const Index names = reading_.name_columns;
    if (names > 0) {  // of several, the last is the row's own
      std::string before;
      for (Index column = 1; column < names; ++column) before = name_in(cursor.take()) + '\t';
      ids_.push_back(before + header_.names.rows.emplace_back(name_in(cursor.take())));
    }
    const Span needed = stored_part(row);
    for (Index col = 0; col < needed.end || cursor.has_more(); ++col) {
      const bool has_ended = !cursor.has_more();
      const bool is_needed = col >= needed.begin && col < needed.end;
      if (take_value(cursor, names + col + 1) == is_needed) continue;
      const char* cause = has_ended ? "is missing" : "is empty or NA";
      if (!is_needed)
        cause = header_.stored ? "is outside the triangle that the table holds"
                               : "is beyond the last column";
      refuse_at(line_, "entry ({}, {}) {}{}", row + 1, col + 1, cause, advice(names + col + 1));
    }
  }

  // False if the cell is empty or NA.
  bool take_value(CellCursor& cursor, Index column) {
    double number = 0;
    if (!cursor.take_number(number)) return take_unusual_value(trimmed(cursor.take().text), column);
    values_.push(number);
    return true;
  }

  bool take_unusual_value(std::string_view text, Index column) {
    if (means_missing(text)) return false;
    const auto value = parse_cell(text, reading_.decimal);
    if (!value && cells_of(text, no_delimiter)[0].is_number) {
      refuse_at(line_,
                "cell {} is {}, unlike the numbers above; use one decimal mark, and name it with "
                "{} or {}",
                column, excerpt(text), expected_.option("decimal", "point"),
                expected_.option("decimal", "comma"));
    }
    if (!value)
      refuse_at(line_, "cell {} is {}, which is not a plain number{}", column, excerpt(text),
                advice(column));
    if (text.ends_with('i') || text.ends_with('j') || text.ends_with(')')) values_.make_complex();
    values_.push(*value);
    return true;
  }

  // For a fault in this column of the current line.
  [[nodiscard]] std::string advice(Index column) const {
    std::string text = ids_.empty() ? "" : ", in the row of " + excerpt(ids_.back());
    if (line_ == reading_.first_line && reading_.header.empty() && !expected_.format.header)
      text += "; if this line is a header, give " + expected_.option("header", "yes");
    if (column == 1 && header_.cols > 1 && !expected_.format.row_names)
      text +=
          "; words may be categories, which must be given as numbers, but if this column holds "
          "names, give " +
          expected_.option("row-names", "yes");
    return text;
  }

  void require_square() const {
    const auto& [rows, cols, corner] = header_.names;
    const Index excess = header_.rows - header_.cols;
    if (excess != 0) {
      refuse_at(
          0, "the matrix is {} x {}, not square, from line {} to line {}{}{}{}", header_.rows,
          header_.cols, reading_.first_line, line_,
          rows.empty() ? "" : ", which begins with " + excerpt(rows.back()),
          excess == 1 && cols.empty() ? "; if the first row holds names, give --header yes" : "",
          excess == -1 && rows.empty() ? "; if the first column holds names, give --row-names yes"
                                       : "");
    }
    if (reading_.size > 0 && reading_.size != header_.rows)
      refuse_at(reading_.line_above, "this says that N is {}, but {} rows follow", reading_.size,
                header_.rows);
    if (const auto row = expected_.hermitian ? first_out_of_order(rows, cols) : std::nullopt) {
      RecordReader records(path());
      for (std::size_t i = 0; i <= *row; ++i) records.next_from(reading_.first_line);
      refuse_at(records.line(),
                "row {0} is named {1}, but column {0} is {2}; the rows must be in the order of the "
                "columns",
                *row + 1, excerpt(rows[*row]), excerpt(cols[*row]));
    }
  }

  // The choice of a reading looks at the first column alone.
  void warn_of_later_columns() {
    const auto& [rows, cols, corner] = header_.names;
    // Without families among the matrix's ids, nothing shows that a titled first column is theirs.
    const bool are_ids = is_sample_id_title(corner) || corner == two_id_columns ||
                         (header_.samples && (header_.samples->has_families() || corner.empty()));
    if (reading_.name_columns > 1 && !are_ids)
      header_.warnings.push_back(
          fmt::format("the first {} columns were taken as names", reading_.name_columns));
    const auto index = std::ranges::find_if(cols, is_index_title);
    if (index == cols.end() || expected_.square || expected_.format.row_names) return;
    header_.warnings.push_back(
        fmt::format("column {} looks like an index, but was taken as values; {} confirms that",
                    excerpt(*index), expected_.option("row-names", rows.empty() ? "no" : "yes")));
  }

  Expectation expected_;
  Reading reading_;
  Index line_ = 0;
  std::string with_points_;
  std::vector<std::string> ids_;  // each row's last two names, with a tab between
};

}  // namespace

std::unique_ptr<Reader> open_table(const std::filesystem::path& path, const Expectation& expected) {
  const auto& [header, row_names, delimiter, decimal] = expected.format;
  if (name_among(delimiters, delimiter.value_or(',')).empty() ||
      name_among(decimal_marks, decimal.value_or('.')).empty())
    refuse(path, "the delimiter or the decimal mark is not one that TableFormat lists");
  return std::make_unique<Table>(path, expected);
}

}  // namespace tilesolve::io
