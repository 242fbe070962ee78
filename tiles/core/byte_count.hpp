#pragma once

#include <array>
#include <cstdio>
#include <string>

namespace tilesolve::detail {

/// Like "1610612736 bytes (1.5 GiB)". Takes a double, since refused sizes can overflow integers.
inline std::string describe_bytes(double bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double scaled = bytes / 1024;
  std::size_t unit = 0;
  for (; scaled >= 1024 && unit + 1 < units.size(); ++unit) scaled /= 1024;
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "%.0f bytes (%.1f %s)", bytes, scaled, units[unit]);
  return text.data();
}

inline std::string describe_bytes(std::size_t bytes) {
  return describe_bytes(static_cast<double>(bytes));
}

}  // namespace tilesolve::detail
