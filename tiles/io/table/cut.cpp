#include "tiles/io/table/cut.hpp"

#include <algorithm>

#include "tiles/io/numbers.hpp"
#include "tiles/io/phenotypes.hpp"

namespace tilesolve::io {
namespace {

// As `"a" 12` and `a;12` do, which are left if `"a" 12,5` and `a;12,5` are cut at their commas.
bool holds_other_cells(const Cell& cell) {
  const std::string& text = cell.text;
  const std::size_t at = text.find_last_of(";|\t");
  const bool ends_in_number =
      at != std::string::npos && cells_of(text.substr(at + 1), no_delimiter)[0].is_number;
  return !cell.quoted && (text.starts_with('"') || text.ends_with(',') || ends_in_number);
}

// NA stands for a value too.
bool is_value(const Cell& cell) {
  return cell.is_number || !(cell.is_word || cell.text.empty() || cell.quoted);
}

// A row with faults must count as one, so that they are reported.
bool may_be_a_row(const Cells& cells) {
  if (cells.size() == 1 && cells[0].text.empty()) return true;
  const Index values = std::ranges::count_if(cells, is_value);
  const bool is_named_value = cells.size() <= 4 && is_value(cells.back());
  return values > 0 && (values >= count_words(cells, 1) || is_named_value) &&
         !holds_other_cells(cells[0]);
}

// "Year 2024" is a title too, unless the next lines follow it closely in its shape, or as a
// triangle.
bool is_title(const Cut& cut, Index line) {
  const Cells& cells = cut.lines[line];
  if (!may_be_a_row(cells)) return true;
  if (cells.size() == 1 && cells[0].text.empty())  // an empty row among the titles
    return line + 1 < cut.size() && !may_be_a_row(cut.lines[line + 1]);
  if (!cells[0].is_word || std::ranges::count_if(cells, is_value) > 1 || line + 1 == cut.size())
    return false;
  const auto gap_after = [&](Index at) { return cut.number_of(at + 1) - cut.number_of(at); };
  if (line + 2 < cut.size() && gap_after(line) > gap_after(line + 1) &&
      (!cut.lines[line + 1][0].is_word || !may_be_a_row(cut.lines[line + 1])))
    return true;
  const bool starts_triangle = cells.size() == 2 && cut.width_of(line + 1) == 3 &&
                               cut.width_of(line + 2) % 4 == 0 && may_be_a_row(cut.lines[line + 1]);
  return cut.width_of(line + 1) != cut.width_of(line) && !starts_triangle;
}

}  // namespace

Cut::Cut(const Sample& its_sample, char its_delimiter, std::optional<char> decimal)
    : sample(&its_sample),
      delimiter(its_delimiter),
      last(cells_of(sample->last, delimiter, decimal)) {
  for (const Record& record : sample->first)
    lines.push_back(cells_of(record.text, delimiter, decimal));
  while (top < size() && is_title(*this, top)) ++top;
}

Index Cut::width_from(Index line) const {
  return std::max(std::ssize(*std::ranges::max_element(from(line), {}, &Cells::size)),
                  std::ssize(last));
}

Index Cut::row_count() const { return std::ranges::count_if(from(top), may_be_a_row); }

std::optional<Index> Cut::heading() const {
  if (top == 0) return std::nullopt;
  const Index line = top - 1;
  const Cells& cells = lines[line];
  const Index excess = width_of(line) - width_from(top);
  const bool has_tabs = sample->first[line].text.find('\t') != std::string::npos;
  const bool is_sure =
      cells[0].text.empty() || is_sample_id_title(cells[0].text) ||
      (cells.size() > 1 && (std::ranges::all_of(cells, &Cell::quoted) || (has_tabs && excess > 0)));
  const bool is_prose = delimiter == blanks && (number_of(line) + 1 < number_of(top) ||
                                                (excess > 0 && width_of(top) == width_from(top)));
  const bool is_padded = cells.size() == 1 && excess < 0 && delimiter != blanks &&
                         sample->first[line].text.back() == delimiter;
  if (!is_sure && (excess < -1 || is_prose || is_padded)) return std::nullopt;
  const bool holds_units =
      cells.size() > 1 && delimiter != blanks && width_of(line - 1) == width_of(line);
  return holds_units ? line - 1 : line;
}

bool Cut::mistakes_commas(bool square) const {
  const Cell above = width_of(top - 1) == 1 ? lines[top - 1][0] : Cell{};
  if (delimiter == blanks || delimiter == no_delimiter)
    return sample->last.find(',') != std::string::npos && !above.quoted &&
           above.text.find(',') != std::string::npos;
  // No whole number is written as -0 or 05, and R would quote row names under a name in quotes.
  const auto is_one_number = [](const Cells& row) {
    const std::string& end = row.back().text;
    return row[0].text == "-0" || (end.size() > 1 && end[0] == '0' && is_digit(end[1]));
  };
  const Cell& first = lines[top][0];
  return delimiter == ',' && !square && width_from(top) == 2 && first.is_number && !first.quoted &&
         ((above.quoted && first.text != "0") || std::ranges::any_of(from(top), is_one_number));
}

std::vector<Cut> plausible_cuts(const Sample& sample, std::optional<char> decimal) {
  std::vector<Cut> cuts;
  Index needed = 1;
  for (const auto& [delimiter, name] : delimiters) {
    Cut cut(sample, delimiter, decimal);
    if (cut.top == cut.size()) continue;
    const bool ends_lines = !is_blank(delimiter) && sample.last.back() == delimiter;
    if (delimiter != no_delimiter && cut.width_from(cut.top) == 1 && !ends_lines) continue;
    // A wrong delimiter may make a row of the header, but not one of numbers alone.
    const bool is_sure = std::ranges::all_of(cut.lines[cut.top], &Cell::is_number);
    needed = std::max(needed, cut.row_count() - (is_sure ? 0 : 1));
    cuts.push_back(std::move(cut));
  }
  std::erase_if(cuts, [&](const Cut& cut) { return cut.row_count() < needed; });
  return cuts;
}

}  // namespace tilesolve::io
