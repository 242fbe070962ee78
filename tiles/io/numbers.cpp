#include "tiles/io/numbers.hpp"

#include <array>

namespace tilesolve::io {
namespace {

template <class Number>
bool parse_all(std::string_view text, Number& number) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  return !text.empty() && scan_number(text.begin(), text.end(), number) == text.end();
}

char in_c_spelling(char letter, char mark) {
  if (letter == 'd' || letter == 'D') return 'e';
  if (letter == mark) return '.';
  return letter == '.' ? '?' : letter;
}

std::string replaced(std::string_view text, std::string_view old, std::string_view by) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(by);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

// Fortran leaves the letter out of an exponent of three digits, as in 0.25-119.
bool lacks_exponent_letter(std::string_view text) {
  if (text.size() < 6 || text.find('.') == std::string_view::npos) return false;
  const char sign = text[text.size() - 4];
  return (sign == '-' || sign == '+') && is_digit(text[text.size() - 5]);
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
  thread_local std::string respelled;
  respelled.resize(text.size());
  std::ranges::transform(text, respelled.begin(),
                         [mark](char letter) { return in_c_spelling(letter, mark); });
  if (lacks_exponent_letter(respelled)) respelled.insert(respelled.size() - 4, "e");
  if (parse_all(respelled, number)) return number;
  // The wider type lets a tiny number round to zero, and a huge one to infinity.
  long double wide = 0;
  return parse_all(respelled, wide) ? std::optional(static_cast<double>(wide)) : std::nullopt;
}

std::optional<Value> parse_value(std::string_view text, char mark) {
  constexpr std::string_view minus = "\u2212";
  if (text.find(minus) != std::string_view::npos)
    return parse_value(replaced(text, minus, "-"), mark);
  if (text == "TRUE" || text == "True" || text == "true") return 1;
  if (text == "FALSE" || text == "False" || text == "false") return 0;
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

std::optional<Value> parse_cell(std::string_view text, char mark) {
  if (const auto value = parse_value(text, mark)) return value;
  const std::size_t start = text.find_first_of("0123456789");
  if (start == std::string_view::npos || text[start] == '0') return std::nullopt;
  const std::string_view whole = text.substr(0, text.find(mark));
  // The last three are the typographer's apostrophe and no-break spaces.
  for (const std::string_view between :
       {mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00a0", "\u202f"}) {
    const std::size_t first = whole.find(between);
    if (first <= start || first > start + 3) continue;
    std::string_view rest = whole.substr(first);
    std::string plain(whole.substr(0, first));
    for (; rest.starts_with(between) && rest.size() >= between.size() + 3;
         rest.remove_prefix(between.size() + 3)) {
      plain += rest.substr(between.size(), 3);
    }
    if (rest.empty() && std::all_of(plain.begin() + start, plain.end(), is_digit))
      return parse_value(plain.append(text.substr(whole.size())), mark);
  }
  return std::nullopt;
}

void append_number(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace tilesolve::io
