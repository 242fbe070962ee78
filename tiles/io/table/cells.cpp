#include "tiles/io/table/cells.hpp"

#include <algorithm>
#include <array>

namespace tilesolve::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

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

}  // namespace

bool means_missing(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"",     "NA",   "N/A",  "n/a",
                                                  "<NA>", "#N/A", "NULL", "None"};
  const bool is_sheet_error = text.size() > 4 && text[0] == '#' && is_capital(text[1]) &&
                              (text.ends_with('!') || text.ends_with('?'));
  return is_sheet_error || std::ranges::find(words, text) != words.end();
}

std::size_t closing_quote(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('"', from); at != nowhere; at = text.find('"', at + 1)) {
    if (at + 1 == text.size() || may_delimit(text[at + 1])) return at;
    if (text[at + 1] == '"') ++at;
  }
  return nowhere;
}

CellCursor::CellCursor(std::string_view line, char delimiter, std::string* buffer)
    : begin_(line.begin()),
      respelled_(begin_),
      at_(begin_),
      end_(line.end()),
      delimiter_(delimiter) {
  while (end_ != at_ && (end_[-1] == delimiter || is_blank(end_[-1]))) --end_;
  skip_padding();
  if (buffer == nullptr) return;
  buffer->resize(line.size());
  std::ranges::transform(line, buffer->begin(),
                         [comma = delimiter == ',' ? ',' : '.'](char letter) {
                           return letter == '.' ? '?' : letter == ',' ? comma : letter;
                         });
  respelled_ = buffer->data();
}

Cell CellCursor::take() {
  const std::string_view rest(at_, end_);
  const std::size_t quote = rest.starts_with('"') ? closing_quote(rest, 1) : nowhere;
  const char* after_quote = quote == nowhere ? at_ : at_ + quote + 1;
  const char* stop = delimiter_ == blanks ? std::find_if(after_quote, end_, is_blank)
                                          : std::find(after_quote, end_, delimiter_);
  const bool quoted = quote != nowhere && skip_blanks(after_quote, stop) == stop;
  Cell cell{quoted ? unescaped(rest.substr(1, quote - 1)) : std::string(trimmed({at_, stop})),
            quoted};
  at_ = stop == end_ ? stop : stop + 1;
  skip_padding();
  return cell;
}

Cells cells_of(std::string_view line, char delimiter, std::optional<char> decimal) {
  CellCursor cursor(line, delimiter);
  Cells cells{cursor.take()};
  while (cursor.has_more()) cells.push_back(cursor.take());
  while (cells.size() > 1 && cells.back().text.empty()) cells.pop_back();
  for (Cell& cell : cells) {
    const std::string_view text = trimmed(cell.text);
    const bool has_outer_comma = text.starts_with(',') || text.ends_with(',');
    cell.is_number = !has_outer_comma && (parse_cell(text, decimal.value_or('.')) ||
                                          parse_cell(text, decimal.value_or(',')));
    cell.is_word = !cell.is_number && !means_missing(text);
  }
  return cells;
}

}  // namespace tilesolve::io
