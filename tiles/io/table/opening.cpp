#include "tiles/io/table/opening.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tiles/io/numbers.hpp"
#include "tiles/io/refusal.hpp"

namespace tilesolve::io {
namespace {

using Kind = Cell::Kind;

constexpr Index most_title_lines = 100;

bool has_comment_mark(std::string_view line) {
  const char* first = skip_blanks(line.begin(), line.end());
  return first != line.end() && (*first == '#' || *first == '%');
}

// Enough lines to pass any titles and reach some rows. Large ones are rows, so a few will do.
std::vector<Record> read_sample(const std::filesystem::path& path, RecordReader& records) {
  std::vector<Record> sample;
  Index lines = 0;
  Index large_lines = 0;
  while (lines < most_title_lines + 4 && large_lines < 6 && records.next()) {
    const std::string_view text = records.text();
    if (text.find('\0') != std::string_view::npos) {
      refuse(path, records.line_number(),
             "this is binary or UTF-16, and not .npy, Matrix Market, or a table in UTF-8");
    }
    sample.push_back({records.line_number(), std::string(text)});
    if (has_comment_mark(text)) continue;
    ++lines;
    if (text.size() > 4096) ++large_lines;
  }
  return sample;
}

// How well a separator cuts lines into numbers, after a first cell that may be a name.
struct Fit {
  Index score = 0;
  Index uses = 0;  // which decides if every row has faults, or just one cell

  void add(std::string_view line, char separator) {
    constexpr int cells_to_try = 64;
    CellCursor cursor(line, separator);
    const bool starts_with_number = cursor.take().kind() == Kind::number;
    Index numbers = 0;
    Index words = 0;
    for (int count = 0; count < cells_to_try && !cursor.done(); ++count) {
      const Kind kind = cursor.take().kind();
      if (kind == Kind::number) ++numbers;
      if (kind == Kind::text) ++words;
    }
    score += 2 * std::max<Index>(numbers - words, 0) - (starts_with_number && words > 0 ? 1 : 0);
    uses += numbers;
    if (starts_with_number)
      uses += words + (separator != blanks && line.back() == separator ? 1 : 0);
  }
};

// A single column has no semicolon to show what its commas are. But no whole number is written
// as -0 or 05, and a name in quotes by itself is that of one column.
bool is_column_with_decimal_commas(const std::filesystem::path& path,
                                   const std::vector<Record>& sample) {
  const auto first = std::ranges::find_if(sample, is_decimal_comma_number, &Record::text);
  const auto may_follow = [](std::string_view text) {
    return has_comment_mark(text) || is_decimal_comma_number(text);
  };
  if (first == sample.end() || !std::ranges::all_of(first, sample.end(), may_follow, &Record::text))
    return false;
  const Cells above = first == sample.begin() ? Cells{} : cells_of(first[-1].text, ',');
  if (above.size() == 1 && above[0].quoted) return true;
  const auto telling = std::find_if(first, sample.end(), [](const Record& record) {
    const std::string_view text = trimmed(record.text);
    const std::size_t zero = text.find(",0");
    return !has_comment_mark(text) &&
           (text.starts_with("-0,") || (zero < text.size() && zero + 2 < text.size()));
  });
  if (telling == sample.end()) return false;
  if (above.size() != 2 || has_comment_mark(first[-1].text)) return true;
  refuse(path, telling->line,
         fmt::format("{} looks like one number with a decimal comma, but line {} has two cells; "
                     "write decimal points and no leading zeros, or begin a title with #",
                     excerpt(telling->text), first[-1].line));
}

// As in "Line 1<tab>2.5", which has more numbers between its blanks.
bool has_name_before_tab(std::string_view line) {
  const Cells cells = cells_of(line, '\t');
  const auto is_text = [](const Cell& cell) { return cell.kind() == Kind::text; };
  return cells.size() > 1 && is_text(CellCursor(line, blanks).take()) &&
         std::none_of(cells.begin() + 1, cells.end(), is_text);
}

// Of equals, the first: "1,5;2,5" has as many numbers between its commas.
char best_separator(const std::vector<Record>& sample) {
  char best = '\t';
  std::pair<Index, Index> best_rank;
  for (const char separator : {'\t', ';', ',', blanks}) {
    Fit fit;
    for (const Record& record : sample) {
      if (!has_comment_mark(record.text)) fit.add(record.text, separator);
    }
    const auto rank =
        fit.score > 0 ? std::pair(fit.score, Index{0}) : std::pair(Index{0}, fit.uses);
    if (rank <= best_rank) continue;
    best = separator;
    best_rank = rank;
  }
  const auto is_named_row = [](const Record& record) {
    return !has_comment_mark(record.text) && has_name_before_tab(record.text);
  };
  return best == blanks && std::ranges::any_of(sample, is_named_row) ? '\t' : best;
}

// A title may have a number too, so this goes by the last line.
void note_quoting(Opening& opening, const std::vector<Heading>& lines) {
  const auto last = std::find_if(lines.rbegin(), lines.rend(), std::not_fn(&Heading::is_comment));
  if (last == lines.rend()) return;
  for (const Cell& cell : last->cells) {
    if (cell.quoted || cell.kind() != Kind::number) continue;
    opening.quotes_mark_names = true;
    if (!parse_integer(cell.text)) opening.quotes_decimal_commas = false;
  }
}

// Tells titles and a header from the rows, among the lines that are not comments.
class BodyFinder {
 public:
  BodyFinder(const Opening& opening, const std::vector<Heading>& lines) {
    for (const Heading& line : lines) {
      if (line.is_comment) continue;
      Shape shape{&line, std::ssize(line.cells), opening.kind_of(line.cells[0])};
      for (std::size_t i = shape.first == Kind::number ? 0 : 1; i < line.cells.size(); ++i) {
        const Kind kind = opening.kind_of(line.cells[i]);
        if (kind == Kind::text) ++shape.words;
        if (kind == Kind::number) ++shape.numbers;
      }
      shapes_.push_back(shape);
    }
  }

  // The first line that reads like a row, if any does, and whether it is a header all the same.
  [[nodiscard]] std::pair<const Heading*, bool> find() const {
    Index row = std::ranges::find_if(shapes_, &Shape::is_plainly_a_row) - shapes_.begin();
    if (row == count()) {
      while (--row >= 0 && !shapes_[row].may_be_a_row()) {
      }
    }
    if (row < 0) return {nullptr, false};
    while (row > 0 && !is_header(row) && continues_upward(row)) --row;
    return {shapes_[row].line, is_header(row)};
  }

 private:
  struct Shape {
    const Heading* line;
    Index width;
    Kind first;
    Index numbers = 0;
    Index words = 0;  // after the first cell

    [[nodiscard]] bool may_be_a_row() const { return numbers > 0 && numbers >= words; }
    // Unlike "Year 2024".
    [[nodiscard]] bool is_plainly_a_row() const {
      return numbers > 0 && words == 0 && (first != Kind::text || width > 2);
    }
  };

  [[nodiscard]] Index count() const { return std::ssize(shapes_); }
  [[nodiscard]] Index growth_after(Index row) const {
    return row + 1 < count() ? shapes_[row + 1].width - shapes_[row].width : 0;
  }

  // A faulty row has to count as a row, so that its fault is reported.
  [[nodiscard]] bool continues_upward(Index row) const {
    const Shape& above = shapes_[row - 1];
    if (!above.may_be_a_row() || (above.first == Kind::text && shapes_[row].first != Kind::text)) {
      return false;
    }
    const Index growth = growth_after(row - 1);
    return growth == 0 || (growth == 1 && (row + 1 == count() || growth_after(row) == 1));
  }

  [[nodiscard]] bool is_header(Index row) const {
    if (row + 1 == count()) return false;
    const Shape& line = shapes_[row];
    const Shape& next = shapes_[row + 1];
    const Cells& cells = line.line->cells;
    const bool has_two_after = row + 2 < count();
    if (row > 0 && next.first == Kind::number && is_full_header(row - 1, next.width)) return false;
    if (line.first == Kind::number) {  // with no corner, above a square or a triangle
      if (!has_two_after || line.width == 1) return false;
      if (growth_after(row + 1) == 0) return growth_after(row) == 1;
      return growth_after(row + 1) == 1 && line.width > 2 && next.width <= 2;
    }
    if (row > 0 && has_names_for(row)) return false;
    const auto is_next_name = [&](const Cell& cell) { return cell == next.line->cells[0]; };
    return cells[0].text.empty() || next.first == Kind::number ||
           std::any_of(cells.begin() + 1, cells.end(), is_next_name);
  }

  [[nodiscard]] bool is_full_header(Index row, Index width) const {
    const Shape& line = shapes_[row];
    return line.width == width && line.first == Kind::text && line.words == width - 1 &&
           line.line->line + 1 == shapes_[row + 1].line->line;
  }

  // Whether the line above is the header already: it has this row's name, or an empty corner.
  [[nodiscard]] bool has_names_for(Index row) const {
    const Cells& above = shapes_[row - 1].line->cells;
    const std::string& name = shapes_[row].line->cells[0].text;
    return (above[0].text.empty() && !name.empty()) ||
           (!name.empty() && std::ranges::find(above, name, &Cell::text) != above.end());
  }

  std::vector<Shape> shapes_;
};

}  // namespace

Kind Opening::kind_of(const Cell& cell) const {
  const bool needs_its_quotes = quotes_decimal_commas && cell.text.find(',') != std::string::npos;
  if (cell.quoted && quotes_mark_names && !needs_its_quotes && !cell.text.empty())
    return Kind::text;
  return cell.kind();
}

bool Opening::is_skipped(std::string_view line) const {
  if (line == "\"\"") return false;  // how pandas writes the gap in a single column
  if (!has_comment_mark(line)) {
    const auto is_filler = [&](char letter) {
      return letter == separator || letter == '"' || is_blank(letter);
    };
    return std::ranges::all_of(line, is_filler) && cells_of(line, separator).empty();
  }
  const std::string first = CellCursor(line, separator).take().text;
  return !means_missing(first) && !marked_names.contains(first);
}

Opening read_opening(const std::filesystem::path& path, RecordReader& records, bool square) {
  std::vector<Record> sample = read_sample(path, records);
  if (sample.empty()) refuse(path, "the file is empty");
  Opening opening;
  const bool may_be_a_column =
      !square || std::ranges::count_if(sample, is_decimal_comma_number, &Record::text) == 1;
  opening.separator = may_be_a_column && is_column_with_decimal_commas(path, sample)
                          ? '\t'
                          : best_separator(sample);
  opening.quotes_decimal_commas = opening.separator == ',';

  std::vector<Heading> lines;
  for (const auto& [number, text] : sample) {
    const bool skipped = opening.is_skipped(text);
    if (skipped && !has_comment_mark(text)) continue;
    const bool padded = opening.separator != blanks && text.back() == opening.separator;
    Heading line{number, cells_of(text, opening.separator), skipped, padded};
    for (std::size_t i = 1; i < line.cells.size() && !skipped && opening.separator != blanks; ++i) {
      if (has_comment_mark(line.cells[i].text)) opening.marked_names.insert(line.cells[i].text);
    }
    if (!line.cells.empty()) lines.push_back(std::move(line));
  }
  note_quoting(opening, lines);

  const auto [start, is_header] = BodyFinder(opening, lines).find();
  if (start == nullptr) {
    const Record& shown = sample.back();
    refuse(path, shown.line,
           fmt::format("there is no row of numbers up to this line, which is {}",
                       excerpt(shown.text)));
  }
  const Index first_line = start->line + (is_header ? 1 : 0);
  opening.ends_in_numeric_header = is_header;
  std::erase_if(lines, [&](const Heading& line) { return line.line >= first_line; });
  std::erase_if(sample, [&](const Record& record) {
    return record.line < first_line || opening.is_skipped(record.text);
  });
  opening.headings = std::move(lines);
  opening.first_rows = std::move(sample);
  return opening;
}

}  // namespace tilesolve::io
