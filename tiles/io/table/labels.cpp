#include "tiles/io/table/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "tiles/io/numbers.hpp"
#include "tiles/io/table/names.hpp"

namespace tilesolve::io {
namespace {

using Texts = std::vector<std::string>;

Texts names_in(const Cells& cells, Index first) {
  Texts names(cells.size() - first);
  std::transform(cells.begin() + first, cells.end(), names.begin(), name_in);
  return names;
}

bool is_whole(const std::string& name) { return Cell{name}.whole_number().has_value(); }

bool are_identifiers(const Texts& names) {
  return std::ranges::all_of(names, is_whole) &&
         std::set(names.begin(), names.end()).size() == names.size();
}

// Like maturities or wavelengths. Fewer than four could well be values.
bool are_ascending(const Texts& names) {
  const auto value_of = [](const std::string& name) {
    return parse_real(name, name.find(',') == std::string::npos ? '.' : ',').value_or(NAN);
  };
  const auto falls = [](double first, double second) { return !(first < second); };
  return names.size() >= 4 && std::ranges::adjacent_find(names, falls, value_of) == names.end();
}

// From 1, it takes three not to be chance.
bool is_a_count(const Texts& names) {
  const auto start = count_start(names);
  return start == 0 || (start == 1 && names.size() >= 3);
}

bool is_index_name(const std::string& name) {
  const std::string plain = lower_case(name);
  return plain == "id" || plain == "iid" || plain.ends_with("_id") || plain == "index" ||
         plain == "unnamed: 0";
}

// Like 1,200.50, 1.5% or TRUE: a value as a spreadsheet shows it, which must not pass for a name.
bool is_formatted_value(const Row& row) {
  const std::string text = lower_case(row.first.text);
  return text == "true" || text == "false" ||
         (row.first.kind() == Cell::Kind::text && std::ranges::any_of(text, is_digit) &&
          text.find_first_not_of("0123456789,.' %$\u20ac\u00a3", text.starts_with('-') ? 1 : 0) ==
              std::string::npos);
}

class Labeller {
 public:
  Labeller(const std::filesystem::path& path, const Opening& opening, Body& body,
           const Expectation& expected)
      : path_(path),
        opening_(opening),
        rows_(body.rows),
        expected_(expected),
        has_fractions_(body.has_fractions()) {
    for (const Row& row : rows_) {
      width_ = std::max(width_, row.width);
      if (row.first_kind == Cell::Kind::text) ++texts_;
    }
    choose_heading();
    if (!heading_ || !is_surely_header()) promote_first_row();
  }

  Names find() {
    Names names;
    const bool named = rows_are_named();
    if (named) names.rows = first_cells();
    const Index cols = width_ - (named ? 1 : 0);
    if (!heading_ || !is_header_of(cols, named)) return names;

    const Index corner = std::ssize(heading_->cells) - cols;
    names.cols = names_in(heading_->cells, corner);
    if (corner == 1) names.corner = name_in(heading_->cells[0]);
    if (numeric_) require_clear_numeric_header(names, corner == 1);
    if (const auto row = expected_.square && expected_.hermitian
                             ? first_out_of_order(names.rows, names.cols)
                             : std::nullopt) {
      refuse(path_, rows_[*row].line,
             fmt::format("row {0} is named {1}, but column {0} is {2}; the rows must be in the "
                         "order of the columns",
                         *row + 1, excerpt(names.rows[*row]), excerpt(names.cols[*row])));
    }
    return names;
  }

 private:
  [[nodiscard]] Index height() const { return std::ssize(rows_); }
  [[nodiscard]] Index heading_width() const { return heading_ ? std::ssize(heading_->cells) : -1; }

  [[nodiscard]] Texts first_cells() const {
    Texts names;
    for (const Row& row : rows_) names.push_back(name_in(row.first));
    return names;
  }

  [[nodiscard]] bool names_the_rows(const Heading& heading) const {
    const auto has = [&](const Row& row) {
      return std::ranges::find(heading.cells, row.first.text, &Cell::text) != heading.cells.end();
    };
    return height() > 1 && heading.cells.size() > 1 && has(rows_.front()) && has(rows_.back()) &&
           (texts_ > 0 || (!heading.is_comment && std::ssize(heading.cells) >= height()));
  }

  // The last one that is not a comment, unless an earlier one, above units say, has the rows'
  // names.
  void choose_heading() {
    const auto& all = opening_.headings;
    numeric_ = opening_.ends_in_numeric_header;
    auto found = std::find_if(all.rbegin(), all.rend(), [&](const Heading& heading) {
      return numeric_ || (names_the_rows(heading) &&
                          (!heading.is_comment || std::ssize(heading.cells) == width_));
    });
    if (found == all.rend())
      found = std::find_if(all.rbegin(), all.rend(), std::not_fn(&Heading::is_comment));
    if (found == all.rend()) return;
    heading_ = *found;
    if (heading_->is_comment) heading_->cells[0].text.erase(0, 1);
  }

  [[nodiscard]] bool is_surely_header() const {
    const Cells& cells = heading_->cells;
    return numeric_ || cells[0].text.empty() || names_the_rows(*heading_) ||
           (cells.size() > 1 && std::ranges::all_of(cells, &Cell::quoted));
  }

  // For a row or a column that is one too many.
  [[nodiscard]] bool look_like_labels(const Texts& cells) const {
    return count_start(cells) == 0 ||
           (has_fractions_ && cells.size() >= 3 && are_identifiers(cells));
  }

  // As pandas writes floats: not one as a whole number.
  [[nodiscard]] bool has_floats_after_first_row() const {
    const auto is_of_floats = [&](const Record& record) {
      return record.line <= rows_[0].line ||
             std::ranges::none_of(cells_of(record.text, opening_.separator), is_whole, &Cell::text);
    };
    return std::ranges::all_of(opening_.first_rows, is_of_floats);
  }

  // Where no height is expected, only the first row's spelling can show that it is one too many.
  [[nodiscard]] bool stands_out_as_header(const Texts& cells) const {
    if (heading_ || cells.size() < 2 || !is_a_count(cells)) return false;
    const bool from_zero = count_start(cells) == 0;
    const bool stands_out = has_floats_after_first_row();
    if (from_zero && stands_out && cells.size() >= 3) return true;
    if (!from_zero && (!stands_out || height() < 4)) return false;
    refuse(path_, rows_[0].line,
           fmt::format("the first row, which counts from {}, may be column names or values; put "
                       "names in quotes, or add a header above values",
                       cells[0]));
  }

  // pandas calls columns 0, 1, 2 and so on, which shows only as one row too many.
  void promote_first_row() {
    const Index corner = rows_[0].first_kind == Cell::Kind::text ? 1 : 0;
    const auto wanted = expected_.square ? width_ - corner : expected_.rows;
    if ((wanted && wanted != height() - 1) || height() < 2) return;
    if (std::ranges::find(rows_.begin() + 1, rows_.end(), width_, &Row::width) == rows_.end())
      return;
    const auto record = std::ranges::find(opening_.first_rows, rows_[0].line, &Record::line);
    if (record == opening_.first_rows.end()) return;
    const Cells cells = cells_of(record->text, opening_.separator);
    if (std::ssize(cells) != width_) return;
    const Texts names = names_in(cells, corner);
    if (!(wanted ? look_like_labels(names) : stands_out_as_header(names))) return;
    heading_ = {rows_[0].line, cells};
    promoted_ = true;
    texts_ -= corner;
    rows_.erase(rows_.begin());
  }

  [[nodiscard]] bool rows_are_named() const {
    if (width_ == 1) return false;
    if (heading_ && heading_->cells[0].text.empty()) return true;
    const bool lacks_corner = heading_width() == width_ - 1;
    if (!expected_.square) return first_column_is_index(lacks_corner);
    if (2 * texts_ > height()) return true;
    if (numeric_ && opening_.kind_of(heading_->cells[0]) != Cell::Kind::number) return true;
    if (height() == 1 && lacks_corner) require_no_decimal_commas();
    if (width_ != height() + 1 || (height() == 1 && !lacks_corner)) return false;
    // One column too many may also be a larger matrix that has lost its last row.
    return lacks_corner || (texts_ > 0 && heading_width() != width_) ||
           look_like_labels(first_cells()) || (heading_ && names_the_rows(*heading_));
  }

  void require_no_decimal_commas() const {
    if (width_ != 2 || opening_.separator != ',' || has_fractions_ ||
        !std::ranges::all_of(opening_.first_rows, is_decimal_comma_number, &Record::text))
      return;
    refuse(path_, rows_[0].line,
           "this is either two columns, or one with decimal commas; give two columns a header, or "
           "write the numbers with decimal points");
  }

  // In a table of any shape, where nothing but the cells and the header can tell.
  [[nodiscard]] bool first_column_is_index(bool lacks_corner) const {
    const bool has_corner = heading_width() == width_;
    if (has_corner && is_index_name(heading_->cells[0].text)) {
      require_no_fractions_as_names();
      return true;
    }
    if (!lacks_corner && 2 * std::ranges::count_if(rows_, is_formatted_value) > height())
      return false;
    if (2 * texts_ > height()) {
      if (is_design() && !lacks_corner) require_no_categories();
      return true;
    }
    if (promoted_) return false;
    if (lacks_corner && (texts_ > 0 || numeric_)) return true;
    const Texts cells = first_cells();
    if (has_corner) {
      // pandas numbers the columns that have no names, and does not quote them.
      const bool may_be_index = numeric_ || (count_start(names_in(heading_->cells, 1)) == 0 &&
                                             !heading_->cells[1].quoted);
      if (!may_be_index || !are_identifiers(cells)) return false;
      refuse_first_column(cells[0]);
    }
    require_no_decimal_commas();
    if (lacks_corner && is_a_count(cells)) return true;
    const bool is_doubtful =
        lacks_corner ? are_identifiers(cells) : count_start(cells) == 0 && height() >= 3;
    if (is_doubtful) refuse_first_column(cells[0]);
    return false;
  }

  // Nothing is known of its shape, and a column that passed for names would be lost from a model.
  [[nodiscard]] bool is_design() const { return !expected_.square && !expected_.rows; }

  void require_no_fractions_as_names() const {
    if (!is_design() || texts_ > 0) return;
    const Texts cells = first_cells();
    if (!std::ranges::all_of(cells, is_whole)) refuse_first_column(cells[0]);
  }

  void require_no_categories() const {
    std::set<std::string> seen;
    for (const Row& row : rows_) {
      if (seen.insert(row.first.text).second) continue;
      refuse(path_, row.line,
             fmt::format("the first column repeats {}, so it may be categories, which must be "
                         "given as numbers; if it holds row names, give it the header \"id\"",
                         excerpt(row.first.text)));
    }
  }

  [[noreturn]] void refuse_first_column(const std::string& first_cell) const {
    refuse(path_, rows_[0].line,
           fmt::format("the first column, which begins with {}, may be row names or values; give "
                       "each column a name in quotes, with an empty one for row names",
                       excerpt(first_cell)));
  }

  // If it is not, it is a title.
  [[nodiscard]] bool is_header_of(Index cols, bool named) const {
    const bool sure = promoted_ || is_surely_header();
    const bool in_words = opening_.separator == blanks;
    const bool stands_apart = in_words && heading_->line + 1 < rows_[0].line;
    if (!sure && (stands_apart || (heading_->is_padded && heading_width() == 1))) return false;
    const bool has_corner = named && heading_width() == cols + 1;
    if (has_corner || (heading_width() == cols && !heading_->cells[0].text.empty())) return true;
    // A triangle that has lost its last rows is still a triangle.
    const bool may_show_a_loss = heading_width() > width_ && (!in_words || rows_[0].width < width_);
    if (!sure && !may_show_a_loss) return false;
    refuse(path_, heading_->line,
           fmt::format("the header has {} cells, but the rows below it have {}; if it is a title, "
                       "begin it with #",
                       heading_width(), width_));
  }

  // A symmetric matrix whose first cell is damaged looks just like a table with numeric names.
  void require_clear_numeric_header(const Names& names, bool has_corner) const {
    const auto is_word = [&](const Cell& cell) {
      return opening_.kind_of(cell) == Cell::Kind::text;
    };
    const Cells& cells = heading_->cells;
    const bool has_words = std::any_of(cells.begin() + 1, cells.end(), is_word);
    const bool has_lost_corner = !cells[0].text.empty() && cells[0].kind() == Cell::Kind::missing;
    if (2 * texts_ > height() || (count_start(names.cols) == 0 && !has_lost_corner)) return;
    if (expected_.rows == height()) return;  // as a row, it would be one too many
    if (has_words && names.rows == names.cols) return;
    const std::string& corner = cells[0].text;
    bool clear = are_identifiers(names.cols) || are_ascending(names.cols);
    if (!has_corner) {
      clear =
          clear && (is_a_count(names.cols) || std::ranges::is_permutation(names.rows, names.cols));
    } else if (!corner.empty()) {
      clear = clear && is_word(cells[0]) && std::ranges::none_of(corner, is_digit);
    }
    if (clear) return;
    refuse(path_, heading_->line,
           fmt::format("this is either a row of values {}, or a header; if it is a header, put its "
                       "names in quotes",
                       has_corner
                           ? fmt::format("whose first cell, {}, is not a number", excerpt(corner))
                           : "of the wrong length"));
  }

  const std::filesystem::path& path_;
  const Opening& opening_;
  std::vector<Row>& rows_;
  const Expectation& expected_;
  bool has_fractions_;
  Index width_ = 0;
  Index texts_ = 0;  // rows whose first cell is text
  std::optional<Heading> heading_;
  bool numeric_ = false;
  bool promoted_ = false;
};

}  // namespace

Names find_labels(const std::filesystem::path& path, const Opening& opening, Body& body,
                  const Expectation& expected) {
  return Labeller(path, opening, body, expected).find();
}

}  // namespace tilesolve::io
