#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "tiles/io/patch.hpp"
#include "tiles/io/text.hpp"

// Numbers as text. `mark` is the decimal mark, and Fortran's D serves for E.

namespace tilesolve::io {

/// These take the whole of `text`, or nothing. NaN and infinity are numbers.
std::optional<Index> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text, char mark = '.');
/// A real number, one like 1+2i or (1+2j), TRUE or FALSE. A minus sign may be Unicode's.
std::optional<Value> parse_value(std::string_view text, char mark = '.');
/// The same, or a real number with marks between its thousands, like 1,200.5 or 1 200,5.
std::optional<Value> parse_cell(std::string_view text, char mark);

/// The shortest digits that give the same double again, which is also the same float.
void append_number(std::string& out, double number);

/// For the inner loops: reads a number in C's spelling from `begin`, and returns its end. Null
/// leaves other spellings, and faults, to the functions above.
template <class Number>
const char* scan_number(const char* begin, const char* end, Number& number) {
  const auto [stop, error] = std::from_chars(begin, end, number);
  return error == std::errc{} ? stop : nullptr;
}

}  // namespace tilesolve::io
