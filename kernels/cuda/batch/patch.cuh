#pragma once

#include "kernels/cuda/data_flow.cuh"
#include "kernels/strided.hpp"
#include "tiles/core/batch_call.hpp"
#include "tiles/core/tiled_matrix.hpp"

// Small squares that pass through shared memory, so that they are read and written along whichever
// direction is contiguous.

namespace tilesolve::detail::gpu {

inline constexpr int patch_side = 32;
inline constexpr int patch_threads = 128;

template <class T>
using Patch = T[patch_side][patch_side + 1];

constexpr Index patches_along(Index side) { return ceil_div(side, patch_side); }

/// A block's patch, in a lower triangle.
struct Place {
  Index matrix;
  int i;
  int j;

  __device__ explicit Place(Index n) {
    const auto patches = static_cast<unsigned>(triangle_number(patches_along(n)));
    const unsigned number = blockIdx.x % patches;
    matrix = blockIdx.x / patches;
    i = static_cast<int>((sqrt(8.0 * number + 1) - 1) / 2);
    j = static_cast<int>(number - triangle_number(i));
  }
};

inline unsigned blocks_for_triangles(const BatchCall& call) {
  return triangle_number(patches_along(call.n)) * call.count;
}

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
