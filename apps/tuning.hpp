#pragma once

#include <algorithm>

#include "tilesolve/types.hpp"

// The sizes of the commands' own extra work.

namespace tilesolve::app::tuning {

/// The matrix of a warm-up has at most so many tiles a side, and this order.
struct WarmUp {
  Index tiles;
  Index order;
};
/// It needs only to meet each kernel and queue, which a few tiles and vectors do.
inline constexpr WarmUp warm_up{5, 8192};
/// Where the size decides the arithmetic, it must be large enough to take residues too.
inline constexpr WarmUp warm_up_for_auto{16, 16384};
/// A larger grid needs a larger matrix, before it takes all its GPUs, and residues.
constexpr Index warm_up_scale(int devices) { return std::clamp(devices / 2, 1, 4); }
inline constexpr Index warm_up_vectors = 64;

/// A quarter of the library's limit, which leaves room for more right-hand sides than columns.
inline constexpr Index most_oblong_tiles = 65536;

/// The quick check of --diagonal solves for this many entries, so that it stays O(N^2).
inline constexpr Index diagonal_probes = 64;
/// The full one solves for this many at a time, which bounds its memory.
inline constexpr Index probes_per_solve = 1024;
/// A trace is read in diagonal squares of this order: each read waits, and most of it is unused.
inline constexpr Index trace_square = 128;

}  // namespace tilesolve::app::tuning
