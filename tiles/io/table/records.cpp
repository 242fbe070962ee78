#include "tiles/io/table/records.hpp"

#include <algorithm>
#include <utility>

#include "tiles/io/numbers.hpp"
#include "tiles/io/refusal.hpp"
#include "tiles/io/table/cells.hpp"

namespace tilesolve::io {
namespace {

bool ends_inside_quotes(std::string_view line, bool inside) {
  for (std::size_t at = 0;; ++at) {
    at = inside ? closing_quote(line, at) : line.find('"', at);
    if (at == std::string_view::npos) return inside;
    inside = !inside && (at == 0 || may_delimit(line[at - 1]));
  }
}

bool has_only_empty_cells(std::string_view text) {
  while (!text.empty()) {
    if (text.starts_with("\"\"")) text.remove_prefix(2);
    if (text.empty()) break;
    if (!may_delimit(text.front())) return false;
    text.remove_prefix(1);
  }
  return true;
}

bool is_comment_mark(char letter) { return letter == '#' || letter == '%'; }

std::string first_field(std::string_view text) {
  return std::string(trimmed(text.substr(0, text.find_first_of(",;|\t"))));
}

void require_plain_text(const std::filesystem::path& path, Index line, std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    refuse(path, line,
           "this is binary, or UTF-16 with no byte-order mark, and not .npy, Matrix Market or a "
           "table");
  }
  const std::string_view factor =
      trimmed(text.substr(0, std::min(text.find('*'), text.find("\u00d7"))));
  const bool ends_in_times = text.ends_with('*') || text.ends_with("\u00d7");
  if ((ends_in_times && parse_real(trimmed(factor.substr(factor.find('=') + 1)))) ||
      text.starts_with("Common scale factor is")) {
    refuse(path, line,
           excerpt(text) +
               " is the scale factor of a display, whose digits are rounded; save the "
               "matrix itself, as MATLAB's writematrix does");
  }
}

}  // namespace

bool RecordReader::advance() {
  if (!lines_.advance()) return false;
  text_ = lines_.line();
  line_ = lines_.number();
  kind_ = !text_.empty() && text_[0] >= '-' && text_[0] <= '9' ? Kind::cells : classify();
  if (kind_ != Kind::cells) return true;
  if (text_.find('"') != std::string_view::npos) join_quoted_lines();
  if (line_ > tuning::sampled_lines || text_.find('#') == text_.find('%')) return true;
  for (std::size_t at = 1; at < text_.size(); ++at) {
    if (is_comment_mark(text_[at]) && text_[at - 1] != ' ' && may_delimit(text_[at - 1]))
      marked_names_.insert(first_field(text_.substr(at)));
  }
  return true;
}

RecordReader::Kind RecordReader::classify() const {
  if (text_.find_first_not_of(' ') == std::string_view::npos) return Kind::blank;
  if (text_ == "\"\"") return Kind::cells;  // how pandas writes a gap in a single column
  if (has_only_empty_cells(text_)) return Kind::empty_row;
  if (!is_comment_mark(trimmed(text_).front())) return Kind::cells;
  const std::string first = first_field(trimmed(text_));
  const bool is_cell = means_missing(words_of(first)[0]) || marked_names_.contains(first);
  return is_cell ? Kind::cells : Kind::comment;
}

void RecordReader::join_quoted_lines() {
  if (!ends_inside_quotes(text_, false)) return;
  joined_ = text_;
  do {
    if (!lines_.advance() || joined_.size() > LineReader::longest_line) {
      refuse(lines_.path(), line_, "a quote is opened and not closed");
    }
    joined_.append("\n").append(lines_.line());
  } while (ends_inside_quotes(lines_.line(), true));
  text_ = joined_;
}

Sample sample_of(const std::filesystem::path& path) {
  Sample sample;
  Record last;
  Index long_lines = 0;
  for (RecordReader records(path); records.advance();) {
    const std::string_view text = records.text();
    if (records.kind() == RecordReader::Kind::comment)
      last.comment = text[0] == '#' ? text.substr(1) : "";
    if (records.kind() != RecordReader::Kind::cells) continue;
    last.line = records.line();
    last.text = text;
    if (++sample.count > tuning::sampled_lines || long_lines == tuning::sampled_long_lines)
      continue;
    require_plain_text(path, last.line, trimmed(text));
    sample.records.push_back(std::exchange(last, {}));
    if (text.size() > tuning::long_line) ++long_lines;
  }
  if (sample.count == 0) refuse(path, "the file is empty");
  if (last.line > 0) sample.records.push_back(last);
  return sample;
}

}  // namespace tilesolve::io
