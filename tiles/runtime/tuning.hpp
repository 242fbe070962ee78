#pragma once

#include <algorithm>
#include <cstddef>

#include "tilesolve/types.hpp"

// The default tile sizes, the memory that is kept between calls, and the guard of residues.

namespace tilesolve::detail::tuning {

/// The power of two that gives at least this many tiles a side, kept from `least` to `most`.
struct TileSizeRule {
  Index tiles;
  Index least;
  Index most;
};

/// Two tiles a side for each thread keep all of them busy, on tiles that suit OpenBLAS's GEMM.
constexpr TileSizeRule on_cpu(Index threads) {
  return {std::clamp<Index>(2 * threads, 8, 32), 128, 512};
}

/// A small matrix is bound by latency, and a single tile's kernels have the least of that.
inline constexpr Index largest_single_tile = 4096;
/// More tiles leave less of the work to the slower triangular kernels, and larger ones suit GEMM.
inline constexpr TileSizeRule on_one_gpu{12, 1024, 4096};

/// From the simulator: smaller tiles are bound by submission, and larger ones balance badly.
constexpr Index on_gpu_grid(Index n) {
  if (n < 8192) return 1024;
  if (n < 32768) return 2048;
  return n < 196608 ? 3072 : 4096;
}

/// Eight tiles for each rank along the grid's longer side balance the load. On the CPU, 512 would
/// leave more to the panels, and put a tile's row in one cache set.
constexpr TileSizeRule on_cluster(Index longer_side, bool on_gpus) {
  return {8 * longer_side, on_gpus ? 1024 : 128, on_gpus ? 4096 : 384};
}

/// A size that has to be larger, to keep within the limit on tiles, is a multiple of this, for
/// BLAS.
inline constexpr Index cluster_tile_multiple = 64;

/// Under a budget, tiles shrink until a device holds enough of them to fetch ahead and to reuse
/// them, but not so far that the work is all overhead.
inline constexpr std::size_t least_slots = 32;
inline constexpr Index least_tile_size = 32;

/// To allocate takes longer than a small batch does, so this much of each kind is kept.
inline constexpr std::size_t most_kept_bytes = std::size_t{64} << 20;

/// The guard of residues compares a quarter of so many rows, in the columns of the others. That
/// finds up to eight interleaved walks, and in large tiles takes one copy.
inline constexpr Index guard_span = 64;
/// A diagonal entry that is so much larger than its row leaves little to cancel.
inline constexpr double guard_dominance = 64;
/// About 7 more bits, which keep all digits of a row of up to 16384 equal entries.
inline constexpr int guard_extra_moduli = 2;

}  // namespace tilesolve::detail::tuning
