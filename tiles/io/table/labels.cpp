#include "tiles/io/table/labels.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "tiles/io/phenotypes.hpp"

namespace tilesolve::io {
namespace {

using std::ranges::all_of;
using std::ranges::any_of;

Cells column_of(Rows rows, std::size_t column) {
  Cells cells;
  for (const Cells& row : rows) cells.push_back(column < row.size() ? row[column] : Cell{});
  return cells;
}

bool is_whole(const Cell& cell) { return cell.is_number && all_of(cell.text, is_digit); }
bool is_bare_number(const Cell& cell) { return cell.is_number && !cell.quoted; }
bool has_comma(const Cell& cell) { return has(cell.text, ','); }
bool is_fraction(const Cell& cell) { return has_comma(cell) || has(cell.text, '.'); }
bool is_label(const Cell& cell) { return is_whole(cell) || (cell.is_word && !is_fraction(cell)); }
double number_in(const Cell& cell) {
  return parse_real(cell.text, has_comma(cell) ? ',' : '.').value_or(NAN);
}

bool are_distinct(const Cells& cells) {
  std::set<std::string_view> seen;
  return all_of(cells, [&](const Cell& cell) { return seen.insert(cell.text).second; });
}

bool are_ids(const Cells& cells) { return all_of(cells, is_whole) && are_distinct(cells); }

bool are_ascending(const Cells& cells) {
  return std::ranges::adjacent_find(cells, std::not_fn(std::less{}), number_in) == cells.end();
}

bool count_from(double start, const Cells& cells) {
  return all_of(cells,
                [&](const Cell& cell) { return is_whole(cell) && number_in(cell) == start++; });
}

// How the values are written, against which a row or column of labels stands out.
struct Spelling {
  Spelling(Rows rows, std::size_t first_column) {
    for (const Cells& row : rows) {
      for (const Cell& cell : std::span(row).subspan(std::min(first_column, row.size()))) {
        if (cell.is_number) ++(is_fraction(cell) ? fractions : wholes);
        if (is_bare_number(cell)) (is_fraction(cell) ? has_bare_fraction : has_bare_whole) = true;
      }
    }
  }

  // Quotes say nothing if all cells have them, or if a decimal comma needs them.
  [[nodiscard]] bool quotes_set_apart(const Cells& cells) const {
    return all_of(cells, &Cell::quoted) &&
           (has_bare_fraction || (has_bare_whole && !any_of(cells, has_comma)));
  }

  Index fractions = 0;
  Index wholes = 0;
  bool has_bare_fraction = false;
  bool has_bare_whole = false;
};

// Numbers may be labels if they count, or are distinct whole ones beside fractions. The shorter
// the list, the more it takes not to be chance.
Look look_of_numbers(const Cells& cells, const Spelling& rest, std::size_t shortest_count) {
  if (cells.empty() || !are_ids(cells)) return Look::values;
  const std::size_t n = cells.size();
  const double first = number_in(cells[0]);
  const bool starts_as_labels_do = first == 0 || first >= 1000;  // as years and serial numbers do
  const bool counts = count_from(first, cells) &&
                      (starts_as_labels_do ? n >= shortest_count : first == 1 && n >= 5);
  const bool stands_out = rest.fractions > rest.wholes &&
                          (n == 1 ? starts_as_labels_do : n > 2 || are_ascending(cells));
  if (counts || stands_out) return Look::either;
  const bool counts_briefly = count_from(n == 4 && first == 1 ? 1 : 0, cells);
  return counts_briefly || (n > 2 && rest.fractions > 0) ? Look::rather_values : Look::values;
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
  const bool is_date = end.size() > 1 && is_digit(end[1]) && !is_letter(end[0]) && end[0] != '(';
  if (is_date || end.starts_with('_') || end.starts_with('-')) return {};
  return text.substr(0, start) + end;
}

// Words that repeat may be a variable of a model. Names such as 3M and 10Y have many units.
Look look_of_words(const Cells& cells) {
  if (2 * count_words(cells, 0) <= std::ssize(cells)) return Look::rather_values;
  std::set<std::string> units;
  std::size_t quantities = 0;
  for (const Cell& cell : cells) {
    const auto unit = unit_of(cell.text);
    if (unit) ++quantities;
    if (unit && !is_fraction(cell)) units.insert(is_letter(cell.text[0]) ? cell.text : *unit);
  }
  if (2 * quantities <= cells.size()) return are_distinct(cells) ? Look::names : Look::rather_names;
  return 2 * units.size() <= quantities + 1 ? Look::rather_values : Look::rather_names;
}

// Numbers with a title of their own are a variable, unless they run as an index does.
Look look_under_title(const Cells& header, const Cells& cells, const Spelling& rest) {
  if (is_bare_number(header[0])) return Look::values;  // no corner is a number
  if (are_ids(cells) && std::all_of(header.begin() + 1, header.end(), is_bare_number))
    return Look::either;
  const Look look = look_of_numbers(cells, rest, 3);
  const bool runs = cells.size() > 2 && are_ascending(cells) &&
                    (rest.fractions > rest.wholes || cells[0].text != "1");
  return runs ? look : std::min(look, Look::rather_values);
}

Look look_of_numeric_row(const Cells& first, Rows below, const Spelling& rest, bool lacks_corner) {
  const bool tops_triangle = first.size() > 2 && below[0].size() == 2 && below.back().size() > 2;
  const bool is_from_pandas = count_from(0, first) && first.size() > 2 && rest.wholes == 0;
  if (is_from_pandas || (tops_triangle && names_the_rows(first, below)) ||
      (lacks_corner && (first.size() > 1 || count_from(0, first))))
    return Look::rather_names;
  return look_of_numbers(first, rest, 2);
}

// Of a first column that is mostly numbers, or quantities.
Look look_of_numeric_column(const Cells& header, Rows rows, Index width) {
  const Cells cells = column_of(rows, 0);
  const Spelling rest(rows, 1);
  const bool has_title = std::ssize(header) == width;
  const bool has_words = count_words(cells, 0) > 0;
  if (rest.quotes_set_apart(cells)) {
    const bool are_labels =
        all_of(cells, is_label) && any_of(cells, is_whole) && are_distinct(cells);
    if (are_labels && (has_words || !has_title)) return Look::names;
    return has_words && !has_title ? Look::rather_names : Look::either;
  }
  if (std::ssize(header) == width - 1) {  // as R writes a header; but it may be a title
    if (are_ids(cells) || has_words) return Look::rather_names;
    return header.size() > 1 ? Look::either : Look::rather_values;
  }
  if (names_the_rows(header, rows) && header[0].is_word) return Look::either;
  if (has_words) return Look::rather_values;
  return has_title ? look_under_title(header, cells, rest) : look_of_numbers(cells, rest, 3);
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

Look look_of_first_row(const Cells& first, Rows below) {
  const Cell& corner = first[0];
  const bool lacks_corner = first.size() + 1 == below[0].size() && below.size() > 1;
  const bool has_row_names = count_words(column_of(below, 0), 0) > 0;
  const Spelling rest(below, !corner.is_number || lacks_corner ? 1 : 0);
  if (rest.quotes_set_apart(first) || (corner.text.empty() && has_row_names)) return Look::names;

  // Other numbers could be the first row of a matrix whose first cell is damaged or lost.
  Cells numbers = first;
  std::erase_if(numbers, std::not_fn(&Cell::is_number));
  if (!are_ids(numbers) && !are_ascending(numbers)) return Look::values;
  if (corner.text.empty() || is_index_title(corner.text)) return Look::names;
  if (corner.is_number) return look_of_numeric_row(first, below, rest, lacks_corner);
  if (!corner.is_word || !has_row_names)
    return corner.is_word && !any_of(corner.text, is_digit) ? Look::names : Look::values;
  if (are_ids(numbers) && (count_words(first, 1) > count_words(below[0], 1)))
    return Look::rather_values;
  return look_of_numbers(numbers, rest, 2);
}

Look look_of_first_column(const Cells& header, Rows rows, Index width,
                          const Expectation& expected) {
  const Cells cells = column_of(rows, 0);
  const bool has_title = std::ssize(header) == width;
  const bool lacks_corner = std::ssize(header) == width - 1;
  const double ids = expected.samples ? share_of_ids(rows, width, *expected.samples) : 0;
  // Values can be some of the ids by chance, so under a title all must be.
  if (ids >= 1 || (has_title ? header[0].text.empty() : ids > 0.5)) return Look::names;

  const Look words = look_of_words(cells);
  if (has_title && is_index_title(header[0].text))
    return words > Look::either || all_of(cells, is_label) ? Look::names : Look::either;
  if (lacks_corner && (words > Look::either || Spelling(rows, 1).quotes_set_apart(cells)))
    return Look::names;
  const bool is_design = !expected.square && !expected.rows;
  if (words > Look::either) return is_design && !are_distinct(cells) ? Look::values : words;
  if (ids > 0.5 || (expected.samples && !lacks_corner && begin_like_ids(rows))) return Look::either;
  return look_of_numeric_column(header, rows, width);
}

Index count_name_columns(const Cells& header, Rows rows, Index width, const Expectation& expected) {
  // The header is aligned at its end, since R leaves out the corner.
  const auto title_of = [&](Index column) {
    const Index at = column - (width - std::ssize(header));
    return at >= 0 ? lower_case(header[at].text) : "";
  };
  const bool may_be_family = header.empty() || !title_of(0).empty();
  const auto holds_names = [&](Index column) {
    const Cells cells = column_of(rows, column);
    return is_sample_id_title(title_of(column)) ||
           (is_index_title(title_of(column)) && are_ids(cells)) ||
           (all_of(cells,
                   [](const Cell& cell) { return cell.is_word && !is_digit(cell.text[0]); }) &&
            look_of_words(cells) == Look::names) ||
           (column == 1 && expected.samples &&
            ids_are_second(rows, may_be_family, *expected.samples));
  };
  Index count = 1;
  while (count < 3 && count + 1 < width && title_of(count - 1) != "iid" && holds_names(count))
    ++count;
  return count;
}

}  // namespace tilesolve::io
