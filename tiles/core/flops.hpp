#pragma once

#include <algorithm>

#include "tilesolve/types.hpp"

namespace tilesolve::detail {

/// The leading terms, for real data. QR takes twice as many.
constexpr double flops_of_lu(Index rows, Index cols) {
  const auto shorter = static_cast<double>(std::min(rows, cols));
  const auto longer = static_cast<double>(std::max(rows, cols));
  return shorter * shorter * (longer - shorter / 3);
}

}  // namespace tilesolve::detail
