#include "tiles/io/table/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesolve::io {
namespace {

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
  // No option could choose a rival that only takes the next line for the header.
  const auto is_twin = [&](const Reading& each) {
    return each.delimiter == best.delimiter && each.header.empty() == best.header.empty() &&
           each.name_columns == best.name_columns;
  };
  if (std::any_of(all.begin() + 1, all.end(),
                  [&](const Reading& each) { return is_twin(each) && each.doubts == best.doubts; }))
    best.warnings.push_back(
        fmt::format("line {} was taken as values; if it is the header, begin the line above with #",
                    best.first_line));
  all.erase(std::remove_if(all.begin() + 1, all.end(), is_twin), all.end());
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
  std::vector<Reading> all = plausible_readings(sample, expected);
  if (all.empty()) {
    refuse(path, sample.records.back().line,
           "there is no row of numbers, plain and with no units, up to this line, which is " +
               excerpt(sample.records.back().text));
  }
  Reading best = likeliest(path, std::move(all), expected);
  best.decimal =
      expected.format.decimal ? *expected.format.decimal : decimal_mark(path, best, expected);
  return best;
}

}  // namespace tilesolve::io
