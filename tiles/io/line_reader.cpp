#include "tiles/io/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {
namespace {

constexpr int longest_line = 1 << 20;

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

template <class Number>
std::errc parse(std::string_view word, Number& value) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return end == word.data() + word.size() ? error : std::errc::invalid_argument;
}

}  // namespace

LineReader::LineReader(std::filesystem::path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose), buffer_(longest_line) {
  if (!file_) io::refuse(path_, std::generic_category().message(errno));
  gzbuffer(file_.get(), 1U << 18U);
}

bool LineReader::next() {
  words_.clear();
  while (words_.empty()) {
    const auto line = read_line();
    if (!line) return false;
    for (const auto* end = line->begin(); end != line->end();) {
      const auto* begin = std::find_if_not(end, line->end(), is_blank);
      end = std::find_if(begin, line->end(), is_blank);
      if (begin != end) words_.emplace_back(begin, end);
    }
  }
  return true;
}

std::optional<std::string_view> LineReader::read_line() {
  const auto start = gztell(file_.get());
  const char* text = gzgets(file_.get(), buffer_.data(), longest_line);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse(std::generic_category().message(errno));
  if (status != Z_OK) refuse("the gzip data are damaged or cut short");
  if (text == nullptr) return std::nullopt;

  ++line_number_;
  // By position, so that a NUL byte cannot hide the rest of the line.
  std::string_view line(text, static_cast<std::size_t>(gztell(file_.get()) - start));
  if (line.size() + 1 >= longest_line) refuse("the line is longer than the limit of 1 MiB");
  if (line.find('\r') < line.find_last_not_of("\r\n") &&
      line.find_first_not_of("\r\n") != std::string_view::npos) {
    refuse("lines end in a carriage return alone; save the file with Unix or Windows line ends");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line_number_ == 1 && line.starts_with(byte_order_mark)) {
    line.remove_prefix(byte_order_mark.size());
  }
  return line;
}

Index LineReader::integer(std::size_t word) const {
  Index value = 0;
  if (parse(words_[word], value) != std::errc{}) {
    refuse(fmt::format("{} is not a whole number", excerpt(words_[word])));
  }
  return value;
}

double LineReader::number(std::size_t word) const {
  double value = 0;
  if (parse(words_[word], value) == std::errc{}) return value;

  // The wider type lets a tiny number round to zero, and a huge one to infinity.
  std::string respelled(words_[word]);
  std::ranges::replace_if(
      respelled, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  if (parse(respelled, value) == std::errc{}) return value;
  long double wide = 0;
  if (parse(respelled, wide) != std::errc{}) {
    refuse(fmt::format("{} is not a number", excerpt(words_[word])));
  }
  return static_cast<double>(wide);
}

void LineReader::refuse(const std::string& cause) const {
  io::refuse(path_, line_number_ == 0 ? cause : fmt::format("line {}: {}", line_number_, cause));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

}  // namespace tilesolve::io
