#pragma once

#include "tilesolve/types.hpp"

// The sizes in which files are read and written.

namespace tilesolve::io::tuning {

/// Lines of a file go to or from a matrix about this many entries at a time. Fewer would fit the
/// caches better, but each transfer waits for the devices, and goes across its lines in runs of
/// their number.
inline constexpr Index entries_per_transfer = Index{1} << 17;
inline constexpr Index least_lines_per_transfer = 128;

/// A transposition takes this many rows and columns at a time, to use whole cache lines of both
/// sides.
inline constexpr Index transposed_rows = 8;
inline constexpr Index transposed_cols = 128;

/// How a table is to be read is judged on this many of its first lines, which is enough to get
/// past any titles. Long lines are rows, so a few of those will do.
inline constexpr Index sampled_lines = 200;
inline constexpr Index sampled_long_lines = 6;
inline constexpr std::size_t long_line = 4096;
/// And its decimal mark on at most this many numbers like 1.200, which could have either.
inline constexpr Index sampled_fractions = 10000;

/// Parsed values are kept in chunks of this many, so that they never move as the file goes on.
inline constexpr Index values_per_chunk = 1 << 13;

}  // namespace tilesolve::io::tuning
