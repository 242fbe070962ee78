#include "tiles/io/table/cells.hpp"

#include <algorithm>
#include <array>

#include "tiles/io/numbers.hpp"
#include "tiles/io/refusal.hpp"

namespace tilesolve::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool may_separate(char letter) { return letter == ',' || letter == ';' || is_blank(letter); }

// From `from` on, the first quote that is not doubled, and that a cell may end after.
std::size_t closing_quote(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('"', from); at != nowhere; at = text.find('"', at + 1)) {
    if (at + 1 == text.size() || may_separate(text[at + 1])) return at;
    if (text[at + 1] == '"') ++at;
  }
  return nowhere;
}

// Spreadsheets double a quote, and R's write.table puts a backslash before it.
std::string unescaped(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\"\"") || (rest.starts_with("\\\"") && !rest.starts_with(R"(\"")"))) ++at;
    result += text[at];
  }
  return result;
}

bool ends_inside_quotes(std::string_view line, bool inside) {
  for (std::size_t at = 0;; ++at) {
    at = inside ? closing_quote(line, at) : line.find('"', at);
    if (at == nowhere) return inside;
    inside = !inside && (at == 0 || may_separate(line[at - 1]));
  }
}

}  // namespace

bool means_missing(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"",     "NA",   "N/A",  "n/a",
                                                  "<NA>", "#N/A", "NULL", "None"};
  const bool is_sheet_error = text.size() > 4 && text[0] == '#' && is_capital(text[1]) &&
                              (text.ends_with('!') || text.ends_with('?'));
  return is_sheet_error || std::ranges::find(words, text) != words.end();
}

bool is_decimal_comma_number(std::string_view text) {
  text = trimmed(text);
  return !text.starts_with(',') && !text.ends_with(',') && parse_real(text, ',').has_value();
}

Cell::Kind Cell::kind() const {
  const std::string_view content = trimmed(text);
  if (means_missing(content)) return Kind::missing;
  return parse_value(content, content.find(',') == nowhere ? '.' : ',') ? Kind::number : Kind::text;
}

std::optional<Index> Cell::whole_number() const {
  return std::ranges::all_of(text, is_digit) ? parse_integer(text) : std::nullopt;
}

Cell CellCursor::take() {
  const std::string_view rest(at_, end_);
  const std::size_t quote = rest.starts_with('"') ? closing_quote(rest, 1) : nowhere;
  const char* after_quote = quote == nowhere ? at_ : at_ + quote + 1;
  const char* stop = separator_ == blanks ? std::find_if(after_quote, end_, is_blank)
                                          : std::find(after_quote, end_, separator_);
  const bool quoted = quote != nowhere && skip_blanks(after_quote, stop) == stop;
  Cell cell{quoted ? unescaped(rest.substr(1, quote - 1)) : std::string(trimmed({at_, stop})),
            quoted};
  at_ = stop == end_ ? stop : stop + 1;
  skip_padding();
  return cell;
}

Cells cells_of(std::string_view line, char separator) {
  Cells cells;
  for (CellCursor cursor(line, separator); !cursor.done();) cells.push_back(cursor.take());
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  return cells;
}

void RecordReader::join_quoted_lines() {
  const char first = trimmed(text_).front();
  if (first == '#' || first == '%' || !ends_inside_quotes(text_, false)) return;
  joined_ = text_;
  do {
    if (!lines_.advance() || joined_.size() > LineReader::longest_line) {
      refuse(lines_.path(), number_, "a quote is opened and not closed");
    }
    joined_.append("\n").append(lines_.line());
  } while (ends_inside_quotes(lines_.line(), true));
  text_ = joined_;
}

}  // namespace tilesolve::io
