#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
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
/// A real number, or one like 1+2i or (1+2j).
std::optional<Value> parse_value(std::string_view text, char mark = '.');

/// The shortest digits that give the same double again, which is also the same float.
void append_number(std::string& out, double number);

/// Appends the digits at `at` to `number`, which may wrap around, and returns their end.
inline const char* scan_digits(const char* at, const char* end, std::uint64_t& number) {
  for (; at != end && is_digit(*at); ++at) number = 10 * number + (*at - '0');
  return at;
}

/// The same, for where there are usually many. It takes eight at a time, as the bytes of a word.
inline const char* scan_many_digits(const char* at, const char* end, std::uint64_t& number) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  for (; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    word ^= each_byte * '0';
    const std::uint64_t beyond_nine = (word | (word + each_byte * 6)) & (each_byte * 0xf0);
    if (beyond_nine != 0) break;
    const std::uint64_t pairs = (word * 10 + (word >> 8U)) & 0x00ff'00ff'00ff'00ff;
    const std::uint64_t fours = (pairs * 100 + (pairs >> 16U)) & 0x0000'ffff'0000'ffff;
    number = number * 100'000'000 + (fours & 0xffff) * 10'000 + (fours >> 32U);
  }
  return scan_digits(at, end, number);
}

/// Reads the decimal number that begins at `begin`, and returns its end, or null if there is none.
/// It is for the inner loops: with few digits, one exact product rounds correctly, and takes a
/// fraction of the library's time.
inline const char* scan_real(const char* begin, const char* end, char mark, double& number) {
  static constexpr std::array<double, 23> powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  static constexpr std::array<double, 2> signs{1, -1};
  if (begin == end) return nullptr;
  const auto minus = static_cast<std::size_t>(*begin == '-');
  std::uint64_t digits = 0;
  const char* at = scan_digits(begin + minus, end, digits);
  Index digit_count = at - (begin + minus);
  Index exponent = 0;
  if (at != end && *at == mark) {
    const char* fraction = at + 1;
    at = scan_many_digits(fraction, end, digits);
    exponent = fraction - at;
    digit_count -= exponent;
  }
  if (digit_count == 0) return nullptr;
  if (end - at > 1 && (*at == 'e' || *at == 'E' || *at == 'd' || *at == 'D')) {
    const Index direction = at[1] == '-' ? -1 : 1;
    const char* first = at + (at[1] == '-' || at[1] == '+' ? 2 : 1);
    std::uint64_t size = 0;
    at = scan_digits(first, end, size);
    if (at == first || at - first > 4) return nullptr;
    exponent += direction * static_cast<Index>(size);
  }
  if (digit_count > 19 || digits > (std::uint64_t{1} << 53U) || std::abs(exponent) > 22) {
    const auto parsed = parse_real({begin, at}, mark);
    number = parsed.value_or(0);
    return parsed ? at : nullptr;
  }
  const double whole = static_cast<double>(static_cast<Index>(digits)) * signs[minus];
  number = exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
  return at;
}

}  // namespace tilesolve::io
