#include "tiles/io/table/cut.hpp"

#include <algorithm>

#include "tiles/io/phenotypes.hpp"
#include "tiles/io/table/labels.hpp"

namespace tilesolve::io {
namespace {

// NA stands for a value too.
bool is_value(const Cell& cell) {
  return cell.is_number || !(cell.is_word || cell.text.empty() || cell.quoted);
}

// Cut at their commas, `"a" 1,5` and `a;1,5` leave no name.
bool holds_other_cells(const Cells& cells) {
  const std::string name = cells[0].is_word && !cells[0].quoted ? cells[0].text : "";
  return name.starts_with('"') || name.ends_with(',') ||
         (cells.size() == 2 && (has(name, ';') || has(name, '\t')));
}

Index count_plain_rows(const Cut& cut) {
  return std::ranges::count_if(cut.from(cut.top), [&](const Cells& cells) {
    return is_value(cells.back()) && count_words(cells, most_name_columns) == 0 &&
           !holds_other_cells(cells) && !(cut.delimiter == blanks && has_loose_comma(cells[0]));
  });
}

// A row with faults must count as one, so that they are reported. But a line like "Year 2024" is a
// row only among others of its length.
bool is_title(const Cut& cut, Index line) {
  const Cells& cells = cut.lines[line];
  const Index below = std::min(line + 1, cut.size() - 1);
  const Cells& next = cut.lines[below];
  const Index values = std::ranges::count_if(cells, is_value);
  const Index words = count_words(cells, 1);
  if (values > 0 && values >= words && (values > 1 || !cells[0].is_word)) return false;
  if (cells.size() == 1 && cells[0].text.empty()) return !is_value(next[0]);  // a gap in a column

  // Above rows with no names, empty cells at the end are a spreadsheet's padding.
  const bool are_named = cut.lines.back()[0].is_word;
  const auto length_of = [&](Index at) { return are_named ? cut.length_of(at) : cut.width_of(at); };
  const bool has_header = cut.width_of(line - 1) > 1 && length_of(line - 1) == length_of(line);
  if (values == 0) return !(are_named && has_header && words == 0);
  if (words > count_words(next, 1) + values) return true;
  const bool is_as_long = length_of(line) == length_of(below);
  if (next[0].is_word && is_value(next.back()) && (is_as_long || cut.starts_triangle(line, 1)))
    return false;
  const bool may_lead_on = are_named && count_words(next, 1) < 2 && !cut.sample->is_apart(line);
  return !(is_as_long && length_of(line) == length_of(cut.size() - 1) &&
           (is_value(next.back()) || has_header || may_lead_on));
}

}  // namespace

Cut::Cut(const Sample& its_sample, char its_delimiter, std::optional<char> decimal)
    : sample(&its_sample), delimiter(its_delimiter) {
  for (const Record& record : sample->records)
    lines.push_back(cells_of(record.text, delimiter, decimal));
  while (top < size() && is_title(*this, top)) ++top;
  // Lines are left out before the file's last, so the rows cannot begin there.
  if (sample->count > size() && top + 2 >= size()) top = size();
}

Index Cut::length_of(Index line) const {
  std::string_view text = sample->records[line].text;
  const std::size_t end = text.find_last_not_of(std::string{delimiter, ' '}) + 1;
  return width_of(line) +
         (delimiter == blanks ? 0 : std::ranges::count(text.substr(end), delimiter));
}

bool Cut::starts_triangle(Index line, Index names) const {
  return width_of(line) == names + 1 && width_of(line + 1) == names + 2 &&
         (line + 2 == size() || width_of(line + 2) == names + 3);
}

std::optional<Index> Cut::heading() const {
  if (top == 0) return std::nullopt;
  const Index line = top - 1;
  const Cells& cells = lines[line];
  const Index excess = width_of(line) - widest(from(top));
  const bool is_sure = cells[0].text.empty() || is_sample_id_title(cells[0].text) ||
                       (cells.size() > 1 && std::ranges::all_of(cells, &Cell::quoted));
  const bool is_prose =
      sample->is_apart(line) || (excess > 0 && width_of(top) == widest(from(top)));
  const bool is_padded =
      cells.size() == 1 && excess < 0 && sample->records[line].text.back() == delimiter;
  if (!is_sure && (excess < -1 || (delimiter == blanks ? is_prose : is_padded)))
    return std::nullopt;
  const bool holds_units = cells.size() > 1 && delimiter != blanks &&
                           width_of(line - 1) == width_of(line) && !is_index_title(cells[0].text) &&
                           !lines[line - 1].back().is_number;
  return holds_units ? line - 1 : line;
}

std::vector<Cut> plausible_cuts(const Sample& sample, const TableFormat& given) {
  std::vector<Cut> cuts;
  Index best = 0;
  for (const auto& [delimiter, name] : delimiters) {
    if (delimiter != given.delimiter.value_or(delimiter)) continue;
    Cut cut(sample, delimiter, given.decimal);
    if (cut.top == cut.size()) continue;
    if (given.delimiter) return {cut};
    const bool ends_lines = !is_blank(delimiter) && sample.records.back().text.back() == delimiter;
    const bool is_unused =
        widest(cut.from(cut.top)) == 1 && delimiter != no_delimiter && !ends_lines;
    if (is_unused || std::ranges::all_of(cut.from(cut.top), holds_other_cells)) continue;
    // Tabs and semicolons are seldom there by chance, so they count as more than a row.
    const Index score = 2 * count_plain_rows(cut) + (has("\t;", delimiter) ? 3 : 0);
    if (score > best) cuts.clear();
    if (score >= best) cuts.push_back(std::move(cut));
    best = std::max(best, score);
  }
  return cuts;
}

}  // namespace tilesolve::io
