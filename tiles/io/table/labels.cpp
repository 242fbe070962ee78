#include "tiles/io/table/labels.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "tiles/io/phenotypes.hpp"

namespace tilesolve::io {
namespace {

using std::ranges::all_of;
using std::ranges::any_of;
using std::ranges::count_if;

bool is_whole(const Cell& cell) { return cell.is_number && all_of(cell.text, is_digit); }
bool is_unsigned(const Cell& cell) { return is_digit(cell.text[0]); }
bool is_bare_number(const Cell& cell) { return cell.is_number && !cell.quoted; }
bool is_fraction(const Cell& cell) { return has(cell.text, ',') || has(cell.text, '.'); }
bool is_label(const Cell& cell) { return is_whole(cell) || (cell.is_word && !is_fraction(cell)); }
double number_in(const Cell& cell) {
  return parse_real(cell.text, has(cell.text, ',') ? ',' : '.').value_or(NAN);
}

Cells column_of(Rows rows, std::size_t column) {
  Cells cells;
  for (const Cells& row : rows) cells.push_back(column < row.size() ? row[column] : Cell{});
  return cells;
}

Cells numbers_in(Rows rows, std::ptrdiff_t first_column) {
  Cells cells;
  for (const Cells& row : rows)
    std::ranges::copy_if(row.begin() + first_column, row.end(), std::back_inserter(cells),
                         &Cell::is_number);
  return cells;
}

bool are_distinct(const Cells& cells) {
  std::set<std::string_view> seen;
  return all_of(cells, [&](const Cell& cell) { return seen.insert(cell.text).second; });
}

bool are_ids(const Cells& cells) { return all_of(cells, is_whole) && are_distinct(cells); }

bool are_ascending(const Cells& cells) {
  return std::ranges::adjacent_find(cells, std::not_fn(std::less{}), number_in) == cells.end();
}

// Quotes say nothing if all cells have them, or if a decimal comma needs them.
bool quotes_set_apart(const Cells& cells, const Cells& values) {
  const bool has_comma = any_of(cells, [](const Cell& cell) { return has(cell.text, ','); });
  return all_of(cells, &Cell::quoted) && any_of(values, [&](const Cell& value) {
           return !value.quoted && (!has_comma || is_fraction(value));
         });
}

// Numbers may be names if they count, or are distinct whole ones beside fractions. The shorter the
// list, the more it takes not to be chance.
Look look_of_numbers(const Cells& cells, const Cells& values, Index shortest_count) {
  if (cells.empty() || !are_ids(cells)) return Look::values;
  const Index n = std::ssize(cells);
  const Index fractions = count_if(values, is_fraction);
  const double first = number_in(cells[0]);
  const Index last = std::min<Index>(n - 1, 4);
  const bool counts = are_ascending(cells) && number_in(cells[last]) == first + last;
  const bool starts_as_names_do = first == 0 || first >= 1000;  // as years and serial numbers do
  const bool stands_out = 2 * fractions > std::ssize(values) &&
                          (n == 1 ? starts_as_names_do : n > 2 || are_ascending(cells));
  if (stands_out || (counts && (starts_as_names_do ? n >= shortest_count : first == 1 && n >= 5)))
    return Look::either;
  const bool counts_briefly = counts && first == (n == 4 ? 1 : 0);
  return counts_briefly || (n > 2 && fractions > 0) ? Look::rather_values : Look::values;
}

// What stands around the number in a quantity such as 1.5%, $5, EUR 2.50, 12 kg or float64(1.5).
// A name such as x1 or 12_A has no unit, and nor has a date.
std::optional<std::string> unit_of(const std::string& text) {
  const bool is_price = text.find(' ') == 3 && all_of(text.substr(0, 3), is_capital);
  const std::size_t from = is_price ? 4 : is_letter(text[0]) ? text.find_first_of("($") : 0;
  const std::size_t start = text.find_first_of("0123456789", from);
  if (start == std::string::npos || any_of(text.substr(from, start - from), is_letter)) return {};
  const std::string end =
      text.substr(std::min(text.find_first_not_of("0123456789.,' ", start), text.size()));
  const Index year = text.size() > 7 ? parse_integer(text.substr(text.size() - 4)).value_or(0) : 0;
  const bool is_date = (start == 0 && year >= 1900 && year < 2100) ||
                       (end.size() > 1 && is_digit(end[1]) && !is_letter(end[0]) && end[0] != '(');
  if (is_date || end.starts_with('_') || end.starts_with('-')) return {};
  return text.substr(0, start) + end;
}

// Quantities are values if they have fractions or share a unit, which names like 3M and 10Y do not.
// Words that repeat may be a variable of a model.
Look look_of_words(const Cells& cells) {
  std::map<std::string, std::size_t> units;
  std::size_t quantities = 0;
  std::size_t fractions = 0;
  for (const Cell& cell : cells) {
    const auto unit = unit_of(cell.text);
    if (!unit) continue;
    ++quantities;
    if (is_fraction(cell)) ++fractions;
    if (2 * std::max(++units[*unit], fractions) > cells.size()) return Look::rather_values;
  }
  return 2 * quantities <= cells.size() && are_distinct(cells) ? Look::names : Look::rather_names;
}

Look look_of_cells(const Cells& cells, const Cells& values, bool has_title) {
  const Index words = count_words(cells, 0);
  const Look look = 2 * words > std::ssize(cells) ? look_of_words(cells) : Look::values;
  if (look > Look::either) return look;
  if (quotes_set_apart(cells, values)) {
    if (all_of(cells, is_label) && any_of(cells, is_whole) && are_distinct(cells))
      return Look::names;
    return words > 0 && !has_title ? Look::rather_names : Look::either;
  }
  return words > 0 ? Look::rather_values : look_of_numbers(cells, values, 3);
}

// R leaves the corner out above row names, but such a line may also be a title.
Look look_under_no_corner(Look look, const Cells& header, const Cells& cells, const Cells& values) {
  if (look > Look::either || quotes_set_apart(cells, values)) return Look::names;
  if (count_words(cells, 0) > 0 || are_ids(cells)) return Look::rather_names;
  const bool may_be_names = header.size() > 1 && all_of(cells, is_unsigned) && are_distinct(cells);
  return may_be_names ? Look::either : Look::rather_values;
}

// Numbers with a title of their own are a variable, unless they run as an index does.
Look look_under_title(Look look, const Cells& header, Rows rows, const Cells& values) {
  const Cells cells = column_of(rows, 0);
  if (is_bare_number(header[0]) && count_words(cells, 0) == 0)
    return Look::values;  // no corner is a number
  if (quotes_set_apart(cells, values) || names_the_rows(header, rows) ||
      (are_ids(cells) && std::all_of(header.begin() + 1, header.end(), is_bare_number)))
    return Look::either;
  const bool runs =
      cells.size() > 2 && are_ascending(cells) &&
      (cells[0].text != "1" || 2 * count_if(values, is_fraction) > std::ssize(values));
  return runs ? look : std::min(look, Look::rather_values);
}

// As a header does that lacks the corner, or stands above a triangle.
bool differs_in_length(const Cells& first, Rows below) {
  const std::size_t next = below[0].size();
  return below.size() > 1 && (first.size() + 1 == next || (first.size() > 2 && next <= 2));
}

// pandas numbers columns that have no names, and writes no float as a whole number.
bool is_numbered_by_pandas(const Cells& numbers, const Cells& values) {
  return numbers[0].text == "0" && numbers.size() > 2 && all_of(values, is_fraction);
}

}  // namespace

bool is_index_title(const std::string& title) {
  const std::string plain = lower_case(title);
  return is_sample_id_title(plain) || plain == "id" || plain.ends_with("_id") || plain == "index" ||
         plain.starts_with("unnamed: 0") || plain == "...1";
}

bool names_the_rows(const Cells& header, Rows rows) {
  const auto has = [&](const Cells& row) {
    return std::ranges::find(header, row[0].text, &Cell::text) != header.end();
  };
  return rows.size() > 1 && header.size() >= rows.size() && has(rows.front()) && has(rows.back());
}

Look look_of_first_row(const Cells& first, Rows below, const Expectation& expected) {
  if (below.empty()) return Look::values;
  const Cell& corner = first[0];
  const bool is_ragged = differs_in_length(first, below);
  const bool has_row_names = count_words(column_of(below, 0), 0) > 0;
  const Cells values = numbers_in(below, !corner.is_number || is_ragged ? 1 : 0);
  if (quotes_set_apart(first, values) || (corner.text.empty() && has_row_names)) return Look::names;

  // Other numbers could be the first row of a matrix whose first cell is damaged or lost.
  const Cells numbers = numbers_in({&first, 1}, 0);
  if (!are_ids(numbers) && !are_ascending(numbers)) return Look::values;
  if (corner.is_number && !is_ragged && 2 * numbers.size() <= first.size()) return Look::values;
  if (corner.text.empty() || is_index_title(corner.text)) return Look::names;
  if (!corner.is_number && !has_row_names)
    return corner.is_word && !any_of(corner.text, is_digit) ? Look::names : Look::values;
  // Only a shape could speak against these.
  const Look likely_names = expected.is_design() ? Look::names : Look::rather_names;
  if (is_ragged && corner.is_number && (first.size() > 1 || corner.text == "0"))
    return likely_names;
  const Look look = look_of_numbers(numbers, values, 2);
  if (look == Look::either && is_numbered_by_pandas(numbers, values)) return likely_names;
  return corner.is_word && names_the_rows(first, below) ? Look::either : look;
}

Look look_of_first_column(const Cells& header, Rows rows, const Expectation& expected) {
  const Cells cells = column_of(rows, 0);
  const Cells values = numbers_in(rows, 1);
  const bool has_title = std::ssize(header) == widest(rows);
  const double ids = expected.samples ? share_of_ids(rows, *expected.samples) : 0;
  // Values can be some of the ids by chance, so under a title all must be.
  if (ids >= 1 || (has_title ? header[0].text.empty() : ids > 0.5)) return Look::names;

  const Look look = look_of_cells(cells, values, has_title);
  if (has_title && is_index_title(header[0].text))
    return look > Look::either || all_of(cells, is_label) ? Look::names : Look::either;
  if (std::ssize(header) == widest(rows) - 1)
    return look_under_no_corner(look, header, cells, values);
  if (look > Look::either && count_words(cells, 0) > 0)
    return expected.is_design() && !are_distinct(cells) ? Look::values : look;
  if (ids > 0.5 || (expected.samples && begin_like_ids(rows))) return Look::either;
  return has_title ? look_under_title(look, header, rows, values) : look;
}

Index count_name_columns(const Cells& header, Rows rows, const Expectation& expected) {
  // The header is aligned at its end, since R leaves out the corner.
  const Index width = widest(rows);
  const auto title_of = [&](Index column) {
    const Index at = column - (width - std::ssize(header));
    return at >= 0 ? lower_case(header[at].text) : "";
  };
  const auto is_name = [](const Cell& cell) { return cell.is_word && !is_unsigned(cell); };
  const auto holds_names = [&](Index column) {
    const Cells cells = column_of(rows, column);
    return is_sample_id_title(title_of(column)) ||
           (is_index_title(title_of(column)) && are_ids(cells)) ||
           (all_of(cells, is_name) && look_of_words(cells) == Look::names) ||
           (column == 1 && expected.samples &&
            ids_are_second(rows, header.empty() || !title_of(0).empty(), *expected.samples));
  };
  Index count = 1;
  while (count < most_name_columns && count + 1 < width && title_of(count - 1) != "iid" &&
         holds_names(count))
    ++count;
  return count;
}

}  // namespace tilesolve::io
