#include "tiles/io/table/readings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tiles/io/numbers.hpp"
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

std::optional<Uplo> only_triangle(const Cut& cut, Index top, const Reading& reading) {
  const auto is_empty = [&](const Cells& row, Index begin, Index end) {
    const auto at = [&](Index col) {
      return row.begin() + std::min(reading.name_columns + col, std::ssize(row));
    };
    return std::all_of(at(begin), at(end),
                       [](const Cell& cell) { return means_missing(cell.text); });
  };
  const Index n = reading.cols;
  if (n < 2 || top + 1 == cut.size()) return std::nullopt;
  if (is_empty(cut.lines[top], 1, n) && is_empty(cut.lines[top + 1], 2, n)) return Uplo::Upper;
  return reading.rows == n && is_empty(cut.last, 0, n - 1) ? std::optional(Uplo::Lower)
                                                           : std::nullopt;
}

// The readings that one cut allows: with a header or none, and with row names or none.
class Readings {
 public:
  Readings(const Cut& cut, const Expectation& expected, std::vector<Reading>& found)
      : cut_(cut), expected_(expected), found_(found), top_(cut.top) {
    base_.delimiter = cut.delimiter;
    base_.objections.mistakes_commas = cut.mistakes_commas(expected.square) ||
                                       (cut.delimiter == ',' && expected.format.decimal == ',');
  }

  void add_all() {
    const std::optional<bool> given = expected_.format.header;
    if (given != true) take_size();
    if (base_.is_list) return add({}, cut_.top, 0, 0);

    const Look look = top_ + 1 < cut_.size()
                          ? look_of_first_row(cut_.lines[top_], cut_.from(top_ + 1))
                          : Look::values;
    // Where the first row is a header, one cell above it is a title. Above quotes, so are several.
    const auto heading = cut_.heading();
    const bool is_quoted = std::ranges::all_of(cut_.lines[top_], &Cell::quoted);
    if (heading && (look != Look::names || (cut_.width_of(*heading) > 1 && !is_quoted)))
      return add_under_heading(*heading, look);
    base_.comment = cells_of(cut_.sample->first[top_].comment, cut_.delimiter);
    if (given != false && comment_is_header(given && look == Look::values))
      return add_with_header(base_.comment, top_, 0);
    for (const auto& [is_header, doubts] : choices_for(look, given)) {
      if (!is_header) add_with_header({}, top_, doubts);
      if (is_header && top_ + 1 < cut_.size()) add_with_header(cut_.lines[top_], top_ + 1, doubts);
    }
  }

 private:
  // `look` is that of the first row below it.
  void add_under_heading(Index heading, Look look) {
    const std::optional<bool> given = expected_.format.header;
    const bool is_short = cut_.width_of(heading) < cut_.width_from(top_);
    if (given == false) return add_with_header({}, is_short ? top_ : heading, 0);
    add_with_header(cut_.lines[heading], top_, 0);
    if (cut_.width_of(heading) == 1 && look != Look::values && !given)
      add_with_header(cut_.lines[top_], top_ + 1,
                      look == Look::rather_values || cut_.width_from(top_) == 1 ? 1 : 0);
  }

  [[nodiscard]] bool comment_is_header(bool is_needed) const {
    const Cells& cells = base_.comment;
    return std::ssize(cells) == cut_.width_from(top_) && !cells[0].text.empty() &&
           (is_needed || is_sample_id_title(cells[0].text) ||
            (cut_.lines[top_][0].is_word && names_the_rows(cells, cut_.from(top_))));
  }

  // N may come first, and numpy.savetxt writes it as it does the values.
  void take_size() {
    const Cell& first = cut_.lines[top_][0];
    const double number = parse_real(first.text).value_or(0);
    if (!(number >= 1 && number <= 0x1p31) || number != std::floor(number)) return;
    const auto n = static_cast<Index>(number);
    const Index below = cut_.sample->count - top_ - 1;
    const auto starts_triangle = [&](Index line) {
      return cut_.width_of(line) == 1 && cut_.width_of(line + 1) == 2 &&
             cut_.width_of(line + 2) % 3 == 0;
    };
    const bool is_alone =
        cut_.width_of(top_) == 1 && top_ + 1 < cut_.size() && !starts_triangle(top_);
    const bool has_all_after_it = below == 0 && cut_.width_of(top_) == 1 + n * n;
    if (!(expected_.square ? is_alone || has_all_after_it
                           : is_alone && expected_.rows == n && below == n))
      return;
    base_.size = n;
    if (is_alone) ++top_;
    const Cell& next = cut_.lines[top_][0];
    base_.is_list = expected_.square && !starts_triangle(top_) && !next.is_word &&
                    (!next.quoted || first.quoted);
  }

  void add_with_header(const Cells& header, Index top, int doubts) {
    const Index width = cut_.width_from(top);
    if (width == 1) return add(header, top, 0, doubts);
    const Look look = look_of_first_column(header, cut_.from(top), width, expected_);
    for (const auto& [has_names, more_doubts] : choices_for(look, expected_.format.row_names)) {
      const bool is_title =
          !has_names && top == top_ && std::ssize(header) == width - 1 && !expected_.format.header;
      add(is_title ? Cells{} : header, top,
          has_names ? count_name_columns(header, cut_.from(top), width, expected_) : 0,
          doubts + more_doubts);
    }
  }

  void add(const Cells& header, Index top, Index name_columns, int doubts) {
    Reading& reading = found_.emplace_back(base_);
    reading.header = header;
    reading.name_columns = name_columns;
    reading.rows = cut_.sample->count - top;
    reading.cols = cut_.width_from(top) - name_columns;
    reading.first_line = cut_.number_of(top);
    reading.line_above = cut_.number_of(top - 1);
    if (expected_.square && expected_.hermitian && !reading.is_list)
      reading.stored = only_triangle(cut_, top, reading);

    reading.doubts = doubts;
    auto& [mistakes_commas, faults, has_wrong_shape] = reading.objections;
    // A word in the first column must not make the reading with row names the better one.
    for (const Cells& row : cut_.from(top))
      faults += count_words(row, row.size() == 1 ? 0 : std::max<Index>(name_columns, 1));
    if (!reading.has_fitting_header()) ++faults;
    const Index wanted = expected_.square ? reading.cols : expected_.rows.value_or(reading.rows);
    has_wrong_shape =
        reading.rows != wanted && (expected_.square || reading.rows > 1 || reading.cols != wanted);
    if (!reading.is_list) return;
    has_wrong_shape = (reading.cols == 1) != (reading.rows - 1 == reading.size * reading.size);
    reading.rows = reading.cols = reading.size;
  }

  const Cut& cut_;
  const Expectation& expected_;
  std::vector<Reading>& found_;
  Reading base_;
  Index top_;  // past the size
};

bool may_have_marks(std::string_view line, char delimiter) {
  return has(line, '.') || (has(line, ',') && (delimiter != ',' || has(line, '"')));
}

// The first number that reads with only one mark decides. Until then, 1.200 passes for 1.2 if
// points are usual with the delimiter, but 1,200 could be either.
char decimal_mark(const std::filesystem::path& path, const Reading& reading,
                  const Expectation& expected) {
  const char usual = reading.delimiter == ';' ? ',' : '.';
  const char other = usual == '.' ? ',' : '.';
  std::optional<Record> doubtful;
  Index undecided = 0;
  for (RecordReader records(path);
       undecided < tuning::sampled_fractions && records.next_from(reading.first_line);) {
    const std::string_view text = records.text();
    if (!may_have_marks(text, reading.delimiter)) continue;
    CellCursor cursor(text, reading.delimiter);
    for (Index name = 0; name < reading.name_columns; ++name) cursor.take();
    while (cursor.has_more()) {
      const std::string cell = cursor.take().text;
      if (!has(cell, usual) && !has(cell, other)) continue;
      if (!parse_cell(cell, other)) return usual;
      if (!parse_cell(cell, usual)) return other;
      ++undecided;
      if (!doubtful && has(cell, other)) doubtful = {records.line(), cell};
    }
  }
  if (!doubtful) return usual;
  refuse(path, doubtful->line,
         fmt::format("{} may have a decimal mark or one between thousands; give {}, or {}",
                     excerpt(doubtful->text), option_for(expected, "decimal", "point"),
                     option_for(expected, "decimal", "comma")));
}

// How readings differ, and the options that choose each.
std::string choice_among(const std::vector<Reading>& tied, const Expectation& expected) {
  const Reading& one = tied.front();
  const Reading& other = tied.back();
  const bool by_delimiter = one.delimiter != other.delimiter;
  const bool by_header = by_delimiter || one.header.empty() != other.header.empty();
  const bool by_names = std::ranges::any_of(
      tied, [&](const Reading& each) { return each.name_columns != one.name_columns; });
  std::vector<std::string> ways;
  for (const Reading& each : tied) {
    std::string& way = ways.emplace_back();
    if (by_delimiter)
      way += option_for(expected, "delimiter", name_among(delimiters, each.delimiter)) + ' ';
    if (by_header) way += option_for(expected, "header", each.header.empty() ? "no" : "yes") + ' ';
    if (by_names)
      way += option_for(expected, "row-names", each.name_columns == 0 ? "no" : "yes") + ' ';
    way += fmt::format("for {} x {}", each.rows, each.cols);
  }
  const char* cause = by_names ? "the first column may be row names or values"
                               : "the first row may be column names or values";
  if (by_delimiter) cause = "a comma or a blank may be between cells, or within them";
  if (one.delimiter == ',' && one.name_columns + one.cols == 2 && other.delimiter == no_delimiter)
    cause = "this is either two columns, or one with decimal commas";
  return fmt::format("{}; give {}", cause, fmt::join(ways, ", or "));
}

Reading likeliest(const std::filesystem::path& path, std::vector<Reading> all,
                  const Expectation& expected) {
  const auto objections = [](const Reading& each) { return each.objections.key(); };
  const auto least = objections(std::ranges::min(all, {}, objections));
  std::erase_if(all, [&](const Reading& each) { return objections(each) != least; });
  std::ranges::stable_sort(all, {}, &Reading::doubts);
  Reading best = all[0];
  const bool will_be_refused =
      best.objections.faults > 0 || (best.objections.has_wrong_shape && expected.square);
  if (all.size() == 1 || will_be_refused) return best;
  if (all[1].doubts == best.doubts) {
    std::erase_if(all, [&](const Reading& each) { return each.doubts > best.doubts; });
    refuse(path, best.first_line, choice_among(all, expected));
  }
  const bool is_numbered_by_pandas = all.size() == 2 && all[1].header.empty() &&
                                     !best.header.empty() && best.header[0].text == "0";
  if (!expected.square && !is_numbered_by_pandas)  // a square matrix's rival has short rows
    best.warnings.push_back(fmt::format("line {}: {}; without that, it is {} x {}", best.first_line,
                                        choice_among(all, expected), best.rows, best.cols));
  return best;
}

void warn_of_scales(const Sample& sample, Reading& reading) {
  const bool titles_end_sooner = reading.header.size() > 1 || reading.size > 0;
  for (const Record& title : sample.first) {
    if (title.line > reading.line_above - (titles_end_sooner ? 1 : 0)) return;
    const std::string text = lower_case(title.text);
    const auto is_in_it = [&](const char* power) { return text.find(power) != std::string::npos; };
    if (std::ranges::any_of(std::array{"10^", "1e-", "1e+", "1.0e"}, is_in_it))
      reading.warnings.push_back(excerpt(title.text) +
                                 " may give a scale factor, which was not applied");
  }
}

}  // namespace

Reading choose_reading(const std::filesystem::path& path, const Expectation& expected) {
  const Sample sample = sample_of(path);
  const TableFormat& given = expected.format;
  std::vector<Reading> all;
  for (const Cut& cut : given.delimiter ? std::vector{Cut(sample, *given.delimiter, given.decimal)}
                                        : plausible_cuts(sample, given.decimal)) {
    // Where tabs will do, a blank is part of a name, and two tabs have an empty cell between them.
    const bool tabs_do =
        !all.empty() && all.back().delimiter == '\t' && all.back().objections.faults == 0;
    if (cut.top < cut.size() && !tabs_do) Readings(cut, expected, all).add_all();
  }
  if (all.empty()) {
    refuse(path, sample.first.back().line,
           "there is no row of numbers, plain and with no units, up to this line, which is " +
               excerpt(sample.first.back().text));
  }
  Reading best = likeliest(path, std::move(all), expected);
  warn_of_scales(sample, best);
  best.decimal = given.decimal ? *given.decimal : decimal_mark(path, best, expected);
  return best;
}

std::string option_for(const Expectation& expected, std::string_view name, std::string_view value) {
  return fmt::format("--{}{} {}", expected.rows ? "rhs-" : "", name, value);
}

}  // namespace tilesolve::io
