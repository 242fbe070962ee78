#pragma once

#include <cstddef>

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

// Our kernels for the FP64 tensor cores.

namespace tilesolve::detail::gpu {

/// Whether its FP64 runs at a quarter of FP32's rate or better.
bool has_fast_fp64(int gpu);
/// Whether the current GPU, and the code that was built for it, suit them.
bool has_fp64_tensor_cores(int gpu);

/// The diagonal blocks of a trsm's or trmm's triangle, rearranged in the stream's workspace.
struct PackedDiagonal {
  const std::byte* data = nullptr;
  std::size_t block_bytes = 0;
  Index block_size = 0;
  Index first_row = 0;
};

/// `block_size` is a multiple of 128.
PackedDiagonal pack_diagonal(Stream& stream, const Operation& operation, const View& a,
                             Index block_size);

/// The trsm or trmm with `a`, which is one of the blocks that were packed, in one launch.
void apply_packed(Stream& stream, const Operation& operation, const PackedDiagonal& packed,
                  const View& a, const View& b);

/// Cholesky's factorization of real data, in one launch. A bad pivot leaves NaN, zero or infinity
/// on the diagonal.
void fused_potrf(Stream& stream, Part part, const View& a);

}  // namespace tilesolve::detail::gpu
