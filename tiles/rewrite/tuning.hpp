#pragma once

#include <algorithm>

// The rewriting's tuning constants.

namespace tilesolve::detail::tuning {

/// Two steps are under way at once, so each has temporaries of its own.
inline constexpr int steps_under_way = 2;

/// Records take at most a quarter of the triangle's memory, or half a GiB, unless one step needs
/// more. Only long steps then have to share, and they lose little by waiting for each other.
constexpr double most_record_bytes(double square_bytes) {
  return std::max(square_bytes / 8, 0x1p29);
}

}  // namespace tilesolve::detail::tuning
