#include "tiles/io/table/body.hpp"

#include <fmt/core.h>

#include "tiles/io/numbers.hpp"

namespace tilesolve::io {
namespace {

constexpr double missing_value = std::bit_cast<double>(missing_bits);

// Like 1,234 or -12.345.
bool may_have_thousands(std::string_view number, char mark) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const std::size_t at = number.find(mark);
  return at >= 1 && at <= 3 && number.size() == at + 4 && number[0] != '0' &&
         std::ranges::count_if(number, is_digit) == std::ssize(number) - 1;
}

}  // namespace

void Body::add_row(Index line, std::string_view text) {
  CellCursor cursor(text, opening_.separator);
  Row row{.line = line, .start = values.size(), .first = cursor.take()};
  row.first_kind = opening_.kind_of(row.first);
  values.push(missing_value);
  row.missing_count = add_cells(line, cursor, 2);
  row.width = values.size() - row.start;
  if (rows.size() == rows.capacity()) {
    require_room(path_, 3.0 * static_cast<double>(rows.size() * sizeof(Row)), room_);
  }
  rows.push_back(std::move(row));
}

void Body::add_values(Index line, std::string_view text) {
  CellCursor cursor(text, opening_.separator);
  if (add_cells(line, cursor, 1) > 0) refuse(path_, line, "a cell is empty or NA");
}

Index Body::add_cells(Index line, CellCursor& cursor, Index column) {
  Index missing = 0;
  Index empties = 0;  // which count only if something follows them
  for (double number = 0; !cursor.done(); ++column) {
    const auto scan = [&](const char* begin, const char* end) {
      return scan_real(begin, end, scanned_mark_, number);
    };
    if (empties == 0 && cursor.take_if(scan)) {
      values.push(number);
      continue;
    }
    const Cell cell = cursor.take();
    if (cell.text.empty()) {
      ++empties;
      continue;
    }
    if (means_missing(trimmed(cell.text))) ++missing;
    for (missing += empties; empties > 0; --empties) values.push(missing_value);
    values.push(parse(line, column, cell));
  }
  return missing;
}

void Body::parse_first_cell(const Row& row) {
  values.set(row.start, parse(row.line, 1, row.first));
}

Value Body::parse(Index line, Index column, const Cell& cell) {
  const std::string_view text = trimmed(cell.text);
  if (means_missing(text)) return missing_value;
  const char mark = text.find(',') == std::string_view::npos ? '.' : ',';
  const auto value = parse_value(text, mark);
  if (!value) {
    const bool is_ascii =
        std::ranges::all_of(text, [](unsigned char letter) { return letter < 128; });
    refuse(path_, line,
           fmt::format("cell {} is {}, which is not a plain number{}", column, excerpt(text),
                       is_ascii ? "" : ", since it has characters beyond ASCII"));
  }
  if (mark != scanned_mark_ && text.find(mark) != std::string_view::npos)
    note_mark(line, column, text, mark);
  if (text.ends_with('i') || text.ends_with('j') || text.ends_with(')')) values.make_complex();
  return *value;
}

void Body::note_mark(Index line, Index column, std::string_view number, char mark) {
  if (mark_ == '\0') {
    mark_ = mark;
    first_marked_ = number;
    first_marked_line_ = line;
  }
  if (mark != mark_) {
    refuse(path_, line,
           fmt::format("cell {} is {}, but line {} has {}; use one decimal mark, and none between "
                       "thousands",
                       column, excerpt(number), first_marked_line_, excerpt(first_marked_)));
  }
  const bool is_usual = mark == (opening_.separator == ';' ? ',' : '.');
  if (is_usual || !may_have_thousands(number, mark)) {
    mark_is_clear_ = true;
    if (mark != opening_.separator) scanned_mark_ = mark;
  }
}

void Body::require_clear_decimal_mark() const {
  if (mark_ == '\0' || mark_is_clear_) return;
  refuse(path_, first_marked_line_,
         fmt::format("{} may have a decimal mark or one between thousands; save the table with "
                     "commas between cells, decimal points, and no mark between thousands",
                     excerpt(first_marked_)));
}

}  // namespace tilesolve::io
