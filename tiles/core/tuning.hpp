#pragma once

#include "tilesolve/context.hpp"

// The tuning constants that several layers must agree on.

namespace tilesolve::detail::tuning {

/// Up to this many right-hand sides, a solve is bound by latency.
inline constexpr Index few_vectors = 8;
/// Deep enough for gemm's best speed, and its operands can still arrive step by step.
inline constexpr Index deepest_step = 4096;
/// cuBLAS's herk is slower than its gemm, and the more so the larger it is.
inline constexpr Index widest_herk = 2048;
/// For a positive definite matrix. In double precision, residues invert it a fifth faster in tiles
/// of 2048, which a context chooses only for larger matrices, for LU's sake. 0 leaves it the
/// choice.
constexpr Index definite_tile_size(Index n, Backend backend, bool has_budget) {
  return backend == Backend::Cuda && !has_budget && n >= 16384 && n < 24576 ? 2048 : 0;
}

/// With several, an urgent job that is ready need not wait behind one that is not.
inline constexpr int urgent_queues = 4;
/// With several, one large call's start overlaps another's tail. Each has handles and workspaces.
inline constexpr int bulk_queues = 3;

}  // namespace tilesolve::detail::tuning
