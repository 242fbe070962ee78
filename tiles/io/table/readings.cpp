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
    return has(cut.sample->records.back().text, ',') && has(above.text, ',') && !above.quoted;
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

// Completes a reading whose names are chosen, and whose values begin in line `top`.
Reading tried(Reading reading, const Cut& cut, Index top, const Expectation& expected) {
  const Index rows = reading.rows = cut.sample->count - top;
  const Index cols = reading.cols = widest(cut.from(top)) - reading.name_columns;
  reading.first_line = cut.sample->records[top].line;
  reading.line_above = top == 0 ? 0 : cut.sample->records[top - 1].line;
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
  return cut.width_of(heading) == 1 || cut.sample->is_apart(heading) ||
         std::max(cut.width_of(heading), cut.width_of(cut.top)) < widest(cut.from(cut.top)) ||
         std::ranges::all_of(cut.lines[cut.top], &Cell::quoted);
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
  Look look = look_of_first_row(rows[0], rows.subspan(1), expected);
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

// How readings differ, and the options that choose each.
std::string choice_among(const std::vector<Reading>& rivals, const Expectation& expected) {
  const Reading& one = rivals.front();
  const Reading& other = rivals.back();
  const bool by_delimiter = one.delimiter != other.delimiter;
  const bool by_names =
      std::ranges::count(rivals, one.name_columns, &Reading::name_columns) < std::ssize(rivals);
  std::string text = by_names ? "the first column may be row names or values"
                              : "the first row may be column names or values";
  if (by_delimiter) text = "a comma or a blank may be between cells, or within them";
  if (one.delimiter == ',' && other.delimiter == no_delimiter)
    text = "this is either two columns, or one with decimal commas";
  for (const Reading& each : rivals) {
    text += &each == &one ? "; give " : ", or ";
    if (by_delimiter)
      text += expected.option("delimiter", name_among(delimiters, each.delimiter)) + ' ';
    if (by_delimiter || one.header.empty() != other.header.empty())
      text += expected.option("header", each.header.empty() ? "no" : "yes") + ' ';
    if (by_names) text += expected.option("row-names", each.name_columns == 0 ? "no" : "yes") + ' ';
    text += fmt::format("for {} x {}", each.rows, each.cols);
  }
  return text;
}

Reading likeliest(const std::filesystem::path& path, std::vector<Reading> all,
                  const Expectation& expected) {
  const auto objections = [](const Reading& each) { return each.objections.key(); };
  const auto least = std::ranges::min(all, {}, objections).objections;
  std::erase_if(all, [&](const Reading& each) { return objections(each) != least.key(); });
  std::ranges::stable_sort(all, {}, &Reading::doubts);
  Reading best = all[0];
  // No option could choose a rival that only takes another line for the header.
  const auto options = [](const Reading& each) {
    return std::tuple(each.delimiter, each.header.empty(), each.name_columns);
  };
  all.erase(std::remove_if(all.begin() + 1, all.end(),
                           [&](const Reading& each) { return options(each) == options(best); }),
            all.end());
  if (all.size() == 1 || least.faults > 0 || (least.has_wrong_shape && expected.square))
    return best;
  if (all[1].doubts == best.doubts) {
    std::erase_if(all, [&](const Reading& each) { return each.doubts > best.doubts; });
    refuse(path, best.first_line, choice_among(all, expected));
  }
  if (!expected.square)  // a square matrix's rival has short rows
    best.warnings.push_back(fmt::format("line {}: {}; without that, it is {} x {}", best.first_line,
                                        choice_among(all, expected), best.rows, best.cols));
  return best;
}

// The first number that reads with only one mark decides. Until then, 1.200 passes for 1.2 if
// points are usual with the delimiter, but 1,200 could be either.
char decimal_mark(const std::filesystem::path& path, const Reading& reading,
                  const Expectation& expected) {
  const auto [usual, other] = reading.delimiter == ';' ? std::pair(',', '.') : std::pair('.', ',');
  const char sign_of_commas = reading.delimiter == ',' ? '"' : ',';
  std::optional<Record> doubtful;
  Index undecided = 0;
  for (RecordReader records(path);
       undecided < tuning::sampled_fractions && records.next_from(reading.first_line);) {
    const std::string_view text = records.text();
    if (!has(text, '.') && !has(text, sign_of_commas)) continue;
    CellCursor cursor(text, reading.delimiter);
    for (Index column = 0; cursor.has_more(); ++column) {
      const std::string cell = cursor.take().text;
      if (column < reading.name_columns || (!has(cell, usual) && !has(cell, other))) continue;
      if (!parse_cell(cell, other)) return usual;
      if (!parse_cell(cell, usual)) return other;
      ++undecided;
      if (!doubtful && has(cell, other)) doubtful = {records.line(), cell};
    }
  }
  if (!doubtful) return usual;
  refuse(path, doubtful->line,
         fmt::format("{} may have a decimal mark or one between thousands; give {}, or {}",
                     excerpt(doubtful->text), expected.option("decimal", "point"),
                     expected.option("decimal", "comma")));
}

}  // namespace

Reading choose_reading(const std::filesystem::path& path, const Expectation& expected) {
  const Sample sample = sample_of(path);
  std::vector<Reading> all;
  for (Cut& cut : plausible_cuts(sample, expected.format))
    add_readings(std::move(cut), expected, all);
  if (all.empty()) {
    refuse(path, sample.records.back().line,
           "there is no row of numbers, plain and with no units, up to this line, which is " +
               excerpt(sample.records.back().text));
  }
  Reading best = likeliest(path, std::move(all), expected);
  best.decimal =
      expected.format.decimal ? *expected.format.decimal : decimal_mark(path, best, expected);
  for (const Record& title : sample.records) {
    if (title.line > best.line_above - (best.header.size() > 1 || best.size > 0 ? 1 : 0)) break;
    for (const char* power : {"10^", "1e-", "1e+", "1.0e"}) {
      if (lower_case(title.text).find(power) != std::string::npos)
        best.warnings.push_back(excerpt(title.text) +
                                " may give a scale factor, which was not applied");
    }
  }
  return best;
}

}  // namespace tilesolve::io
