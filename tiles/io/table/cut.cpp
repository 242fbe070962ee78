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

bool is_plain_row(const Cells& cells) {
  return is_value(cells.back()) && count_words(cells, most_name_columns) == 0 &&
         !holds_other_cells(cells);
}

// A row with faults must count as one, so that they are reported. But a line like "Year 2024" is a
// row only where the next is like it.
bool is_title(const Cut& cut, Index line) {
  const Cells& cells = cut.lines[line];
  const Cells& next = cut.lines[std::min(line + 1, cut.size() - 1)];
  const Index values = std::ranges::count_if(cells, is_value);
  const Index words = count_words(cells, 1);
  if (values == 0) return cells.size() > 1 || !cells[0].text.empty() || !is_value(next[0]);
  if (values >= words && (values > 1 || !cells[0].is_word)) return false;
  const bool is_alike = cells.size() == cut.lines.back().size() && cells.size() == next.size() &&
                        words <= count_words(next, 1) + values;
  const bool is_among_rows = is_value(next.back()) || cut.width_of(line - 1) == cut.width_of(line);
  return !is_among_rows || !(is_alike || (next[0].is_word && cut.starts_triangle(line, 1)));
}

}  // namespace

Cut::Cut(const Sample& its_sample, char its_delimiter, std::optional<char> decimal)
    : sample(&its_sample), delimiter(its_delimiter) {
  for (const Record& record : sample->records)
    lines.push_back(cells_of(record.text, delimiter, decimal));
  while (top < size() && is_title(*this, top)) ++top;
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
    const Index score = 2 * std::ranges::count_if(cut.from(cut.top), is_plain_row) +
                        (has("\t;", delimiter) ? 3 : 0);
    if (score > best) cuts.clear();
    if (score >= best) cuts.push_back(std::move(cut));
    best = std::max(best, score);
  }
  return cuts;
}

}  // namespace tilesolve::io
