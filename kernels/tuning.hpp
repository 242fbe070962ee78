#pragma once

#include <algorithm>
#include <cstddef>

#include "tilesolve/types.hpp"

// The sizes at which kernels change their method. A GPU kernel's thread counts and shared-memory
// shapes are part of its code, and stand with it.

namespace tilesolve::detail::tuning {

// On the host.

/// Triangles up to this order take plain loops, as a call to BLAS would cost more than it saves.
inline constexpr Index largest_host_leaf = 16;
/// So do the strips of LU, which are this wide.
inline constexpr Index host_lu_strip = 8;
/// laswp fetches its entries this many columns early, since the processor cannot foresee them.
inline constexpr Index host_swap_lead = 8;
/// It lists this many swaps on the stack, which is all of a usual tile's on the CPU.
inline constexpr Index host_swaps_at_once = 512;
/// OpenBLAS adds a narrow product's terms in order, so on columns such as an intercept its errors
/// grow with their number. Over more rows than this, they could hide a dependence from `gels`.
inline constexpr Index longest_host_sum = 1024;

/// One core copies at a fifth of the bus's speed, so staging takes most of them, up to a limit,
constexpr unsigned staging_threads(unsigned cores) { return std::clamp(cores * 3 / 4, 1U, 12U); }
/// for a copy that is large enough to repay waking them. Each takes a few columns at a time, since
/// a triangle's differ in length.
inline constexpr std::size_t least_parallel_copy_bytes = std::size_t{1} << 20;
inline constexpr int staged_columns_per_turn = 16;

// GEMM on the GPU.

/// A double-precision product takes cuBLASLt's largest tile if no side is shorter than this,
inline constexpr Index large_gemm_least_side = 256;
/// and if that gives each multiprocessor nearly two tiles, so that few stand idle.
constexpr Index large_gemm_least_tiles(int multiprocessors) { return multiprocessors * 15 / 8; }
/// Where that tile cannot be had with the preferred pipeline, it has a multiprocessor to itself. It
/// then needs this depth to hide its start, and a shallower product takes a tile of half the size.
inline constexpr Index large_gemm_deep = 2048;

/// A misaligned side's last few entries get a call of their own if every side is at least the first
/// of these and one is at least the second. A smaller product would not repay the launch.
inline constexpr Index fringe_least_side = 128;
inline constexpr Index fringe_least_longest_side = 2048;

/// A product with a shorter side would not repay rounding its inputs to half precision.
inline constexpr Index half_gemm_least_side = 128;
/// Each stream keeps this outside the budget's accounts, so a larger product is cut in two.
inline constexpr std::size_t half_gemm_workspace_bytes = std::size_t{96} << 20;

// Triangles on the GPU.

/// Larger leaves are quicker, but each stream that meets one keeps a workspace of its size.
inline constexpr Index largest_gpu_leaf = 2048;
/// Our potrf needs no workspace, and a matrix's first tile is inverted while nothing else can run.
inline constexpr Index largest_lone_gpu_leaf = 4096;
/// TRSM and TRMM pack all the diagonal blocks of a triangle up to this order in one launch. A
/// larger one is halved first, which bounds the workspace.
inline constexpr Index largest_packing = 4096;
/// The order of those blocks, for real data. Their kernel spreads only B's other side over the GPU,
/// so where that side is short, the blocks are smaller and GEMM does more.
constexpr Index diagonal_block_size(Index other_side, int multiprocessors) {
  return other_side >= Index{64} * multiprocessors ? 512 : 256;
}

// LU on the GPU.

/// cuSOLVER's panels have the less latency, and ours leave more of the GPU to the updates beside
/// them. So it takes those up to this height,
constexpr Index tallest_cusolver_lu(Precision precision) {
  return precision == Precision::Double ? 4096 : 8192;
}
/// unless they are so narrow that its launches take longer than our one or two.
inline constexpr Index narrowest_cusolver_lu = 65;

// Batches.

/// Up to this order a matrix stays in a GPU's shared memory, with a thread for each row,
inline constexpr int largest_resident = 96;
/// if that leaves room for three on a multiprocessor,
inline constexpr std::size_t most_resident_bytes = std::size_t{74} << 10;
/// and if it has no more right-hand sides than this, since these threads take them four at a time.
inline constexpr Index most_resident_sides = 64;
/// Up to this order, LU has a thread for each row. It is a power of two.
inline constexpr int largest_lu_by_rows = 512;
/// One matrix has only one multiprocessor that way, so beyond this cuSOLVER is faster.
inline constexpr int largest_lone_lu_by_rows = 256;
/// Those threads take one right-hand side after another, so with more than this cuBLAS is faster.
constexpr Index most_sides_by_rows(Index n) { return std::max<Index>(n, 64); }
/// An inverse by cuBLAS needs its factors apart. It takes a part of the batch at a time: one in so
/// many,
inline constexpr Index inverted_parts = 11;
/// or else this much.
inline constexpr Index least_inverted_bytes = Index{4} << 20;
/// cuBLAS's batched LU gives a matrix one block, so for this few, cuSOLVER's on each is faster.
constexpr Index most_for_cusolver(Index n, Precision precision) {
  return std::max<Index>(1, precision == Precision::Single ? n * n / 36000 : n / 112);
}
/// Up to this many unknowns, plain loops solve on the host faster than a call to BLAS does.
inline constexpr Index most_plain_unknowns = 32;
/// A square of this side and its image across the diagonal stay in the host's cache.
inline constexpr Index host_transposed_square = 64;

}  // namespace tilesolve::detail::tuning
