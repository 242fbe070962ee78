#pragma once

#include <cstddef>

#include "tilesolve/types.hpp"

// Which batches run directly, with no graph, and in what pieces.

namespace tilesolve::detail::tuning {

/// Up to this order, a GPU's batched kernels beat a flow even on one matrix,
inline constexpr Index largest_direct = 6144;
/// unless it takes so many flops, being complex or with many right-hand sides, that cuBLAS's
/// products repay the flow.
inline constexpr double most_direct_flops = 4e11;
/// A larger factor's solve is still bound by latency if it has no more right-hand sides than this.
inline constexpr Index most_direct_sides = 64;
/// A general matrix is judged by one thread block, which from here on would outlast its LU.
inline constexpr Index largest_direct_general = 1024;
/// A core does this many flops in the few milliseconds that a flow or a trip to a GPU costs. So a
/// host matrix is done by one thread if it takes no more than this for each that can work at once.
inline constexpr double most_direct_host_flops = 1e8;
/// With a matrix for every core and no GPU, only the wait for an interrupt sets a limit.
inline constexpr double most_flops_on_one_core = 1e10;

/// A batch goes in pieces, so that its workspace is at most one part in this many of its size,
inline constexpr std::size_t workspace_divisor = 10;
/// or else this much.
inline constexpr std::size_t least_piece_bytes = std::size_t{6} << 20;
/// This bounds the findings in pinned memory,
inline constexpr Index most_matrices_in_piece = Index{1} << 20;
/// and this the wait for an interrupt, to a fraction of a second on a GPU or on each core.
constexpr double most_flops_in_piece(bool on_gpu, int threads) {
  return on_gpu ? 2e12 : most_flops_on_one_core * threads;
}

}  // namespace tilesolve::detail::tuning
