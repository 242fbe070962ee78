#include "tiles/io/numbers.hpp"

#include <charconv>

namespace tilesolve::io {
namespace {

template <class Number>
bool parse_all(std::string_view text, Number& number) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return end == text.data() + text.size() && error == std::errc{};
}

char in_c_spelling(char letter, char mark) {
  if (letter == 'd' || letter == 'D') return 'e';
  if (letter == mark) return '.';
  return letter == '.' ? '?' : letter;
}

// Where the imaginary part begins: at the last sign that is not an exponent's.
std::size_t imaginary_start(std::string_view text) {
  for (std::size_t at = text.size(); at-- > 1;) {
    const bool follows_exponent = std::string_view("eEdD").find(text[at - 1]) != std::string::npos;
    if ((text[at] == '+' || text[at] == '-') && !follows_exponent) return at;
  }
  return 0;
}

}  // namespace

std::optional<Index> parse_integer(std::string_view text) {
  Index number = 0;
  return parse_all(text, number) ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_real(std::string_view text, char mark) {
  double number = 0;
  if (mark == '.' && text.size() > 4 && text[text.size() - 4] != 'D' && parse_all(text, number)) {
    return number;
  }
  thread_local std::string respelled;
  respelled.resize(text.size());
  std::ranges::transform(text, respelled.begin(),
                         [mark](char letter) { return in_c_spelling(letter, mark); });
  if (parse_all(respelled, number)) return number;
  // The wider type lets a tiny number round to zero, and a huge one to infinity.
  long double wide = 0;
  return parse_all(respelled, wide) ? std::optional(static_cast<double>(wide)) : std::nullopt;
}

std::optional<Value> parse_value(std::string_view text, char mark) {
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('i') && !text.ends_with('j')) {
    if (bracketed) return std::nullopt;  // an accountant's negative number
    return parse_real(text, mark);
  }
  text.remove_suffix(1);
  const std::size_t start = imaginary_start(text);
  std::string_view real_part = text.substr(0, start);
  if (real_part.ends_with('+')) real_part.remove_suffix(1);  // older NumPy writes 1+-2j
  const auto real = start == 0 ? 0.0 : parse_real(real_part, mark);
  const auto imaginary = parse_real(text.substr(start), mark);
  if (!real || !imaginary) return std::nullopt;
  return Value(*real, *imaginary);
}

void append_number(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace tilesolve::io
