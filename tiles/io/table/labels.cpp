#include "tiles/io/table/labels.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "tiles/io/numbers.hpp"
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

// The header is aligned at its end, since R leaves out the corner.
std::string title_of(const Cells& header, Index column, Index width) {
  const Index at = column - (width - std::ssize(header));
  return at >= 0 && at < std::ssize(header) ? lower_case(header[at].text) : "";
}

bool is_whole(const Cell& cell) { return all_of(cell.text, is_digit) && parse_integer(cell.text); }

bool are_distinct(const Cells& cells) {
  std::set<std::string_view> seen;
  return all_of(cells, [&](const Cell& cell) { return seen.insert(cell.text).second; });
}

bool are_ids(const Cells& cells) { return all_of(cells, is_whole) && are_distinct(cells); }

double number_in(const Cell& cell) {
  return parse_real(cell.text, cell.text.find(',') == std::string::npos ? '.' : ',').value_or(NAN);
}

bool are_ascending(const Cells& cells) {
  return std::ranges::adjacent_find(cells, std::not_fn(std::less{}), number_in) == cells.end();
}

bool count_from(double start, const Cells& cells) {
  return all_of(cells,
                [&](const Cell& cell) { return is_whole(cell) && number_in(cell) == start++; });
}

// Names such as 3M and 10Y are whole numbers with many units.
bool are_quantities(const Cells& cells) {
  std::set<std::string> units;
  std::size_t count = 0;
  for (const Cell& cell : cells) {
    const auto unit = unit_of(cell.text);
    if (!unit) continue;
    ++count;
    if (cell.text.find_first_of(".,") == std::string::npos) units.insert(*unit);
  }
  return 2 * count > cells.size() && 2 * units.size() <= count + 1;
}

bool are_words(const Cells& cells) {
  return 2 * std::ranges::count_if(cells, &Cell::is_word) > std::ssize(cells) &&
         !are_quantities(cells);
}

// How the values are written, against which a row or column of labels stands out.
struct Spelling {
  Spelling(Rows rows, std::size_t first_column) {
    for (const Cells& row : rows) {
      for (const Cell& cell : std::span(row).subspan(std::min(first_column, row.size()))) {
        if (!cell.is_number()) continue;
        const bool is_fraction = cell.text.find_first_of(".,") != std::string::npos;
        ++(is_fraction ? fractions : wholes);
        has_bare = has_bare || !cell.quoted;
        has_bare_fraction = has_bare_fraction || (is_fraction && !cell.quoted);
      }
    }
  }

  // Quotes say nothing if all cells have them, or if a decimal comma needs them.
  [[nodiscard]] bool quotes_set_apart(const Cells& cells) const {
    return has_bare && all_of(cells, [&](const Cell& cell) {
             return cell.quoted && (has_bare_fraction || cell.text.find(',') == std::string::npos);
           });
  }

  Index fractions = 0;
  Index wholes = 0;
  bool has_bare = false;
  bool has_bare_fraction = false;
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
  return count_from(0, cells) || (n > 2 && rest.fractions > 0) ? Look::rather_values : Look::values;
}

// A column with a title of its own is a variable, unless it runs as an index does.
Look look_under_title(const Cells& header, const Cells& cells, const Spelling& rest) {
  const auto is_bare_number = [](const Cell& cell) { return cell.is_number() && !cell.quoted; };
  if (is_bare_number(header[0])) return Look::values;  // no corner is a number
  if (are_ids(cells) && std::all_of(header.begin() + 1, header.end(), is_bare_number))
    return Look::either;
  const Look look = look_of_numbers(cells, rest, 3);
  const bool runs = cells.size() > 2 && are_ascending(cells) &&
                    (rest.fractions > rest.wholes || cells[0].text != "1");
  return look == Look::either && !runs ? Look::rather_values : look;
}

Cells numbers_among(Cells cells) {
  std::erase_if(cells, std::not_fn(&Cell::is_number));
  return cells;
}

// Any others could be the first row of a matrix whose first cell is damaged or lost.
bool may_be_labels(const Cells& numbers) { return are_ids(numbers) || are_ascending(numbers); }

// Of a first row whose first cell is not a number.
Look look_after_corner(const Cells& first, Rows below, const Spelling& rest) {
  const Cell& corner = first[0];
  const Cells numbers = numbers_among(first);
  const bool are_labels = may_be_labels(numbers);
  const bool has_row_names = any_of(column_of(below, 0), &Cell::is_word);
  if (corner.text.empty()) return are_labels || has_row_names ? Look::names : Look::values;
  if (!corner.is_word()) return Look::values;
  if (are_labels && is_index_title(lower_case(corner.text))) return Look::names;
  if (!has_row_names)
    return are_labels && !any_of(corner.text, is_digit) ? Look::names : Look::values;
  bool has_word_above_number = false;
  for (std::size_t i = 1; i < std::min(first.size(), below[0].size()); ++i)
    has_word_above_number |= first[i].is_word() && below[0][i].is_number();
  if (are_ids(numbers) && (has_word_above_number || names_the_rows(first, below)))
    return Look::rather_values;
  return look_of_numbers(numbers, rest, 2);
}

// Of a first column that is mostly numbers or quantities, and whose title says nothing.
Look look_of_numeric_column(const Cells& header, Rows rows, Index width) {
  const Cells cells = column_of(rows, 0);
  const Spelling rest(rows, 1);
  const bool has_title = std::ssize(header) == width;
  const bool lacks_corner = std::ssize(header) == width - 1;
  if (rest.quotes_set_apart(cells)) {
    const bool may_be_values = all_of(cells, &Cell::is_number) || are_quantities(cells);
    return !lacks_corner && may_be_values && (has_title || !are_ids(cells)) ? Look::either
                                                                            : Look::names;
  }
  if (lacks_corner) {  // as R writes a header; but it may be a title
    if (are_ids(cells) || any_of(cells, &Cell::is_word)) return Look::rather_names;
    return header.size() > 1 ? Look::either : Look::rather_values;
  }
  if (names_the_rows(header, rows) && header[0].is_word()) return Look::either;
  if (any_of(cells, &Cell::is_word)) return Look::rather_values;
  return has_title ? look_under_title(header, cells, rest) : look_of_numbers(cells, rest, 3);
}

}  // namespace

bool is_index_title(const std::string& title) {
  return is_sample_id_title(title) || title == "id" || title.ends_with("_id") || title == "index" ||
         title.starts_with("unnamed: 0") || title == "...1";
}

std::optional<std::string> unit_of(const std::string& text) {
  const std::size_t start = text.find_first_of("0123456789");
  if (start > 4) return std::nullopt;
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,' ", start), text.size());
  const std::string unit = text.substr(end);
  const auto marks = std::ranges::count(text.substr(start, end - start), '.');
  const bool is_date_or_code =
      unit.size() > 1 && is_digit(unit[1]) && !is_letter(unit[0]) && unit[0] != '(';
  const bool is_price = start == 4 && text[3] == ' ' && is_capital(text[2]) && marks == 1;
  if (is_date_or_code || (std::any_of(text.begin(), text.begin() + start, is_letter) && !is_price))
    return std::nullopt;
  return unit;
}

bool names_the_rows(const Cells& header, Rows rows) {
  const auto has = [&](const Cells& row) {
    return std::ranges::find(header, row[0].text, &Cell::text) != header.end();
  };
  return rows.size() > 1 && header.size() >= rows.size() && has(rows.front()) && has(rows.back());
}

Look look_of_first_row(const Cells& first, Rows below) {
  const bool has_corner = !first[0].is_number();
  const bool lacks_corner = first.size() + 1 == below[0].size() && below.size() > 1;
  const Spelling rest(below, has_corner || lacks_corner ? 1 : 0);
  if (rest.quotes_set_apart(first)) return Look::names;
  if (has_corner) return look_after_corner(first, below, rest);

  const bool tops_triangle = first.size() > 2 && below[0].size() == 2 && below.back().size() > 2 &&
                             names_the_rows(first, below);
  if ((lacks_corner || tops_triangle) && may_be_labels(numbers_among(first)) &&
      (first.size() > 1 || count_from(0, first)))
    return Look::rather_names;
  const bool is_from_pandas = first.size() > 2 && count_from(0, first) && rest.wholes == 0;
  return is_from_pandas ? Look::rather_names : look_of_numbers(first, rest, 2);
}

Look look_of_first_column(const Cells& header, Rows rows, Index width,
                          const Expectation& expected) {
  if (width == 1) return Look::values;
  const Cells cells = column_of(rows, 0);
  const bool lacks_corner = std::ssize(header) == width - 1;
  const std::string title = title_of(header, 0, width);
  double ids = 0;
  for (Index column = 0; expected.samples && column < std::min<Index>(width - 1, 2); ++column)
    ids = std::max(ids, share_of_ids(rows, column, *expected.samples));
  // Values can be some of the ids by chance, so under a title all must be.
  if (ids >= 1 || (title.empty() && (ids > 0.5 || std::ssize(header) == width))) return Look::names;
  if (is_index_title(title))
    return all_of(cells, is_whole) || are_words(cells) ? Look::names : Look::either;
  if (are_words(cells)) {
    // Where any shape will do, words that repeat may be a variable of a model.
    const bool may_be_categories = !expected.square && !expected.rows && !are_distinct(cells);
    return may_be_categories && !lacks_corner ? Look::values : Look::names;
  }
  if (ids > 0.5 || (expected.samples && !lacks_corner && begin_like_ids(rows))) return Look::either;
  return look_of_numeric_column(header, rows, width);
}

Index count_name_columns(const Cells& header, Rows rows, Index width, const Expectation& expected) {
  const auto is_plain_word = [](const Cell& cell) {
    return cell.is_word() && !is_digit(cell.text[0]);
  };
  const auto has_ids = [&](Index column) {
    return share_of_ids(rows, column, *expected.samples) > 0.5;
  };
  const bool may_be_family = header.empty() || !title_of(header, 0, width).empty();
  const bool ids_are_second =
      expected.samples && (has_ids(1) || (may_be_family && !has_ids(0) && begin_like_ids(rows)));
  const auto holds_names = [&](Index column) {
    if (title_of(header, column - 1, width) == "iid") return false;
    const Cells cells = column_of(rows, column);
    const std::string title = title_of(header, column, width);
    return is_sample_id_title(title) || (is_index_title(title) && are_ids(cells)) ||
           (all_of(cells, is_plain_word) && are_words(cells) && are_distinct(cells)) ||
           (column == 1 && ids_are_second);
  };
  Index count = 1;
  while (count < 3 && count + 1 < width && holds_names(count)) ++count;
  return count;
}

}  // namespace tilesolve::io
