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

/// Parsed values are kept in chunks of this many, so that they never move as the file goes on.
inline constexpr Index values_per_chunk = 1 << 13;

}  // namespace tilesolve::io::tuning
