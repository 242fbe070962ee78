#include "tiles/io/table/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tiles/io/phenotypes.hpp"
#include "tiles/io/table/cut.hpp"
#include "tiles/io/table/labels.hpp"

namespace tilesolve::io {
namespace {

// Whether to take something for names, and with what doubt. The caller's word overrules its look.
std::vector<std::pair<bool, int>> choices_for(Look look, std::optional<bool> given) {
  if (given) return {{*given, 0}};
  if (look == Look::values || look == Look::names) return {{look == Look::names, 0}};
  return {{false, look == Look::rather_names}, {true, look == Look::rather_values}};
}

// In lines like 1,5, whether the header or the digits speak against this delimiter.
bool mistakes_commas(const Cut& cut, const Expectation& expected) {
  const Cell above = cut.width_of(cut.top - 1) == 1 ? cut.lines[cut.top - 1][0] : Cell{};
  if (cut.delimiter != ',')
    return has(cut.sample->records.back().text, ',') &&
           (has_loose_comma(above) ||
            (cut.delimiter == blanks && has_loose_comma(cut.lines[cut.top][0])));
  // No whole number is written as -0 or 05, and R would quote row names under a name in quotes.
  const auto is_one_number = [&](const Cells& row) {
    const std::string& end = row.back().text;
    return row.size() == 2 && row[0].is_number && !row[0].quoted &&
           (row[0].text == "-0" || (end[0] == '0' && is_digit(end[1])) ||
            (above.quoted && cut.lines[cut.top][0].text != "0"));
  };
  return expected.format.decimal == ',' || has(above.text, '|') ||
         (!expected.square && std::ranges::any_of(cut.from(cut.top), is_one_number));
}

// N may come first, and numpy.savetxt writes it as it does the values.
void take_size(Cut& cut, const Expectation& expected, Reading& reading) {
  const Cells& first = cut.lines[cut.top];
  const double n = parse_real(first[0].text).value_or(0);
  const Index below = cut.sample->count - cut.top - 1;
  const bool is_alone = first.size() == 1 && below > 0 && !cut.starts_triangle(cut.top, 0);
  const bool fits = expected.square ? is_alone || (below == 0 && cut.width_of(cut.top) == 1 + n * n)
                                    : is_alone && expected.rows == n && below == n;
  if (!fits || n < 1 || n > 0x1p31 || n != std::floor(n)) return;
  reading.size = static_cast<Index>(n);
  if (is_alone) ++cut.top;
  const Cell& next = cut.lines[cut.top][0];
  reading.is_list = expected.square && !cut.starts_triangle(cut.top, 0) && !next.is_word &&
                    (!next.quoted || first[0].quoted);
}

std::optional<Uplo> only_triangle(Rows rows, const Reading& reading) {
  const auto is_empty = [&](const Cells& row, Index begin, Index end) {
    const auto at = [&](Index col) {
      return row.begin() + std::min(reading.name_columns + col, std::ssize(row));
    };
    return std::ranges::all_of(at(begin), at(end), means_missing, &Cell::text);
  };
  const Index n = reading.cols;
  if (n < 2 || rows.size() < 2) return std::nullopt;
  if (is_empty(rows[0], 1, n) && is_empty(rows[1], 2, n)) return Uplo::Upper;
  if (reading.rows == n && is_empty(rows.back(), 0, n - 1)) return Uplo::Lower;
  return std::nullopt;
}

// A line that is passed over may be a row with faults, or say how the values are scaled.
std::vector<std::string> warnings_of_titles(const Cut& cut, Index top, const Reading& reading) {
  const Index row_width = reading.name_columns + reading.cols;
  std::vector<std::string> warnings;
  for (Index line = 0; line < top - (reading.size > 0 ? 1 : 0); ++line) {
    const Record& record = cut.sample->records[line];
    const bool is_header =
        std::ranges::equal(cut.lines[line], reading.header, {}, &Cell::text, &Cell::text);
    const std::string text = lower_case(record.text);
    const auto is_in_it = [&](const char* power) { return text.find(power) != std::string::npos; };
    if (is_header && reading.header.size() > 1) continue;
    if (std::ranges::any_of(std::array{"10^", "1e-", "1e+", "1.0e"}, is_in_it)) {
      warnings.push_back(excerpt(record.text) + " may give a scale factor, which was not applied");
    } else if (row_width > 1 && cut.width_of(line) == row_width && !cut.sample->is_apart(line)) {
      warnings.push_back(fmt::format(
          "line {}: {} has as many cells as a row, but was passed over as a title or units",
          record.line, excerpt(record.text)));
    }
  }
  return warnings;
}

// Completes a reading whose names are chosen, and whose values begin in line `top`.
Reading tried(Reading reading, const Cut& cut, Index top, const Expectation& expected) {
  const Index rows = reading.rows = cut.sample->count - top;
  const Index cols = reading.cols = widest(cut.from(top)) - reading.name_columns;
  reading.first_line = cut.sample->records[top].line;
  reading.line_above = top == 0 ? 0 : cut.sample->records[top - 1].line;
  reading.warnings = warnings_of_titles(cut, top, reading);
  auto& [mistakes_commas, faults, has_wrong_shape] = reading.objections;
  // A word in the first column must not make the reading with row names the better one.
  for (const Cells& row : cut.from(top))
    faults += count_words(row, row.size() == 1 ? 0 : std::max<Index>(reading.name_columns, 1));
  if (!reading.has_fitting_header()) ++faults;
  const Index wanted = expected.square ? cols : expected.rows.value_or(rows);
  has_wrong_shape = rows != wanted && (expected.square || rows > 1 || cols != wanted);
  if (reading.is_list) {
    has_wrong_shape = (cols == 1) != (rows == reading.size * reading.size + 1);
    reading.rows = reading.cols = reading.size;
  } else if (expected.square && expected.hermitian) {
    reading.stored = only_triangle(cut.from(top), reading);
  }
  return reading;
}

// Tries the rows from `top` on under `reading`'s header, with row names and without.
void add_under_header(const Reading& reading, const Cut& cut, Index top,
                      const Expectation& expected, std::vector<Reading>& all) {
  const Rows rows = cut.from(top);
  if (widest(rows) == 1) return all.push_back(tried(reading, cut, top, expected));
  const Look look = look_of_first_column(reading.header, rows, expected);
  const bool lacks_corner =
      top == cut.top && std::ssize(reading.header) < widest(rows) && !expected.format.header;
  for (const auto& [has_names, doubts] : choices_for(look, expected.format.row_names)) {
    Reading each = reading;
    each.doubts += doubts;
    if (has_names) each.name_columns = count_name_columns(reading.header, rows, expected);
    if (!has_names && lacks_corner) each.header.clear();  // it is a title then
    all.push_back(tried(each, cut, top, expected));
  }
}

// Whether a header of numbers may follow a line that would do as a header itself.
bool may_be_title(const Cut& cut, Index heading) {
  const Cells& first = cut.lines[cut.top];
  const Index width = widest(cut.from(cut.top));
  const bool is_short = cut.width_of(heading) < width;
  if (first[0].text.empty() && (is_short || cut.lines.back()[0].is_word)) return true;
  return cut.width_of(heading) == 1 || cut.sample->is_apart(heading) ||
         (is_short && std::ssize(first) < width) || std::ranges::all_of(first, &Cell::quoted);
}

// A first row that ends in an empty cell is no header that lacks its corner.
bool ends_in_gap(const Cut& cut) {
  return cut.lines[cut.top][0].is_number && cut.width_of(cut.top) < cut.width_of(cut.top + 1) &&
         cut.length_of(cut.top) == cut.length_of(cut.top + 1);
}

bool is_header_in_comment(const Cells& comment, Rows rows, bool is_needed) {
  return std::ssize(comment) == widest(rows) && !comment[0].text.empty() &&
         (is_needed || is_sample_id_title(comment[0].text) ||
          (rows[0][0].is_word && names_the_rows(comment, rows)));
}

// The header is the line above the rows, a comment, the first of the rows, or nothing.
void add_readings(Cut cut, const Expectation& expected, std::vector<Reading>& all) {
  const std::optional<bool> given = expected.format.header;
  const Index start = cut.top;
  const auto heading = cut.heading();
  Reading reading{.delimiter = cut.delimiter, .objections = {mistakes_commas(cut, expected)}};
  if (given != true) take_size(cut, expected, reading);
  if (reading.is_list) return all.push_back(tried(reading, cut, start, expected));

  const Rows rows = cut.from(cut.top);
  reading.comment = cells_of(cut.sample->records[cut.top].comment, cut.delimiter);
  if (given == false) {
    const bool is_row =
        heading && cut.width_of(*heading) > 1 && cut.width_of(*heading) >= widest(rows);
    return add_under_header(reading, cut, is_row ? *heading : cut.top, expected, all);
  }
  Look look =
      ends_in_gap(cut) ? Look::values : look_of_first_row(rows[0], rows.subspan(1), expected);
  Cells above;
  if (heading) {
    above = cut.lines[*heading];
    if (!may_be_title(cut, *heading)) look = Look::values;
  } else if (is_header_in_comment(reading.comment, rows, given && look == Look::values)) {
    above = reading.comment;
    look = Look::values;
  }
  for (const auto& [is_header, doubts] : choices_for(look, above.empty() ? given : std::nullopt)) {
    reading.header = is_header ? rows[0] : above;
    reading.doubts = doubts;
    if (!is_header || rows.size() > 1)
      add_under_header(reading, cut, cut.top + (is_header ? 1 : 0), expected, all);
  }
}

}  // namespace

std::vector<Reading> plausible_readings(const Sample& sample, const Expectation& expected) {
  std::vector<Reading> all;
  for (Cut& cut : plausible_cuts(sample, expected.format))
    add_readings(std::move(cut), expected, all);
  return all;
}

}  // namespace tilesolve::io
