#pragma once

#include "kernels/cuda/device.cuh"
#include "kernels/strided.hpp"

// Small squares that pass through shared memory, so that they are read and written along whichever
// direction is contiguous.

namespace tilesolve::detail::gpu {

inline constexpr int patch_side = 32;
inline constexpr int patch_threads = 128;

template <class T>
using Patch = T[patch_side][patch_side + 1];

constexpr Index patches_along(Index side) { return (side + patch_side - 1) / patch_side; }

/// Calls `visit(turn, i, j)` for this thread's entries of a square.
template <class T, class Visitor>
__device__ void for_own_entries(const Strided<T>& square, Visitor visit) {
  constexpr int lines = patch_threads / patch_side;
  const bool runs_down = square.runs_down();
  const int along = threadIdx.x % patch_side;
#pragma unroll
  for (int turn = 0; turn < patch_side / lines; ++turn) {
    const int line = turn * lines + threadIdx.x / patch_side;
    const int i = runs_down ? along : line;
    const int j = runs_down ? line : along;
    if (i < square.rows && j < square.cols) visit(turn, i, j);
  }
}

/// With all of a thread's loads under way at once.
template <class T>
__device__ void read_patch(const Strided<T>& square, Patch<T>& patch) {
  T values[patch_side * patch_side / patch_threads];
  for_own_entries(square, [&](int turn, int i, int j) { values[turn] = square(i, j); });
  for_own_entries(square, [&](int turn, int i, int j) { patch[i][j] = values[turn]; });
}

}  // namespace tilesolve::detail::gpu
