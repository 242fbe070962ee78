#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Letters are ASCII here, whatever the locale.

namespace tilesolve::io {

constexpr bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool is_letter(char letter) {
  return is_capital(letter) || (letter >= 'a' && letter <= 'z');
}

constexpr bool has(std::string_view text, char letter) {
  return text.find(letter) != std::string_view::npos;
}

constexpr const char* skip_blanks(const char* at, const char* end) {
  while (at != end && is_blank(*at)) ++at;
  return at;
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// A table's delimiter or decimal mark, as the command's options spell it.
struct Mark {
  char letter;
  std::string_view name;
};
inline constexpr std::array<Mark, 6> delimiters{{{'\t', "tab"},
                                                 {';', "semicolon"},
                                                 {'|', "pipe"},
                                                 {',', "comma"},
                                                 {' ', "space"},
                                                 {'\n', "none"}}};
inline constexpr std::array<Mark, 2> decimal_marks{{{'.', "point"}, {',', "comma"}}};

/// Empty if `letter` is not among them.
constexpr std::string_view name_among(std::span<const Mark> marks, char letter) {
  const auto found = std::ranges::find(marks, letter, &Mark::letter);
  return found == marks.end() ? "" : found->name;
}

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (is_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

inline std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (const auto* end = line.begin(); end != line.end();) {
    const auto* begin = skip_blanks(end, line.end());
    end = std::find_if(begin, line.end(), is_blank);
    if (begin != end) words.emplace_back(begin, end);
  }
  return words;
}

}  // namespace tilesolve::io
