#pragma once

#include <optional>
#include <span>

#include "tilesolve/types.hpp"

namespace tilesolve::detail {

/// The first entry, counted from 1, that getrf could not have given for a matrix with these rows:
/// each names its own row or a later one.
constexpr std::optional<Index> first_invalid_pivot(std::span<const Index> ipiv, Index rows) {
  for (Index row = 1; row <= std::ssize(ipiv); ++row) {
    if (ipiv[row - 1] < row || ipiv[row - 1] > rows) return row;
  }
  return std::nullopt;
}

}  // namespace tilesolve::detail
