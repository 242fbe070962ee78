#include "apps/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "tiles/io/text.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::app {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view text, std::string_view wanted) {
  throw InvalidArgument(fmt::format("{} must be {}, not \"{}\"", name, wanted, text));
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Empty unless every piece is a whole number of at least `least`.
std::vector<int> integers_in(std::string_view text, char separator, int least) {
  std::vector<int> values;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    const auto value = number_in<int>(text.substr(begin, end - begin));
    if (!value || *value < least) return {};
    values.push_back(*value);
    begin = end + 1;
  }
  return values;
}

using io::lower_case;

}  // namespace

Index parse_count(std::string_view name, std::string_view text, Index least) {
  const auto value = number_in<Index>(text);
  if (!value || *value < least) {
    refuse(name, text, fmt::format("a whole number, {} or more", least));
  }
  return *value;
}

std::optional<double> parse_real_or_auto(std::string_view name, std::string_view text) {
  if (lower_case(text) == "auto") return std::nullopt;
  const auto value = number_in<double>(text);
  if (!value || !std::isfinite(*value)) refuse(name, text, "auto or a finite number, like 1e-8");
  return *value;
}

std::size_t parse_bytes(std::string_view name, std::string_view text) {
  std::string number = lower_case(text);
  const auto strip = [&](std::string_view suffix) {
    const bool found = number.ends_with(suffix);
    if (found) number.resize(number.size() - suffix.size());
    return found;
  };
  if (!strip("ib")) strip("b");
  const int exponent = strip("k") ? 10 : strip("m") ? 20 : strip("g") ? 30 : strip("t") ? 40 : 0;
  const double bytes = std::ldexp(number_in<double>(number).value_or(0), exponent);
  if (!(bytes >= 1 && bytes < 0x1p63)) refuse(name, text, "a size, like 512M or 8G");
  return static_cast<std::size_t>(bytes);
}

Grid parse_grid(std::string_view name, std::string_view text) {
  const std::vector<int> sides = integers_in(lower_case(text), 'x', 1);
  if (sides.size() != 2) refuse(name, text, "rows x columns, like 2x4");
  return {sides[0], sides[1]};
}

std::vector<int> parse_ids(std::string_view name, std::string_view text) {
  std::vector<int> ids = integers_in(text, ',', 0);
  if (ids.empty()) refuse(name, text, "a list of GPU ids, like 0,2");
  return ids;
}

std::size_t parse_choice(std::string_view name, std::string_view text,
                         const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, lower_case(text));
  if (found == choices.end())
    refuse(name, text, fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace tilesolve::app
