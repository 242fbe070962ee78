#pragma once

#include "tilesolve/types.hpp"

// The checks' tuning constants.

namespace tilesolve::detail::tuning {

/// An O(N^2) check multiplies by this many vectors of signs, as an error could cancel in one.
inline constexpr Index probe_vectors = 4;
/// Except on a cluster, A is loaded at most this many columns at a time, so that a check needs
/// little memory.
inline constexpr Index widest_checked_slab = 1024;
/// A solution and its right-hand side are copied, to scale them, only if that is by more than this
/// power of two. Single precision has four times the range.
inline constexpr int most_unscaled_exponent = 32;

}  // namespace tilesolve::detail::tuning
