#pragma once

#include "kernels/cuda/device.cuh"
#include "tiles/core/tiled_matrix.hpp"

// The loop of the kernels that visit each entry once.

namespace tilesolve::detail::gpu {

inline constexpr int visit_rows = 64;
inline constexpr int visit_cols = 32;
inline constexpr int visit_threads = 4;

// In patches, so that the cache serves a visitor that also reads or writes across the diagonal.
template <class Visitor>
__global__ void visit_kernel(Part part, View a, Visitor visit) {
  const Index down = ceil_div(a.rows, visit_rows);
  for (Index patch = blockIdx.x; patch < down * ceil_div(a.cols, visit_cols); patch += gridDim.x) {
    const Index i = patch % down * visit_rows + threadIdx.x;
    const Index first = patch / down * visit_cols + threadIdx.y * (visit_cols / visit_threads);
    const Index end = min(first + visit_cols / visit_threads, a.cols);
    for (Index j = first; j < end && i < a.rows; ++j) {
      if (in_part(part, a, i, j)) visit(i, j);
    }
  }
}

template <class Visitor>
void for_each_entry(Stream& stream, Part part, const View& a, Visitor visit) {
  const Index patches = ceil_div(a.rows, visit_rows) * ceil_div(a.cols, visit_cols);
  launch(visit_kernel<Visitor>, stream, blocks_for(stream, patches),
         dim3(visit_rows, visit_threads), part, a, visit);
}

}  // namespace tilesolve::detail::gpu
