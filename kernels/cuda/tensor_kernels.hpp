#pragma once

#include <cstddef>

#include "kernels/cuda/stream.hpp"
#include "kernels/strided.hpp"
#include "tiles/core/call.hpp"
#include "tilesolve/stack.hpp"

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

/// Of the squares that a thread block keeps in its registers. These kernels run on any card.
constexpr int square_side(bool complex) { return complex ? 32 : 64; }

/// Cholesky's factorization, in one launch. A bad pivot leaves NaN on the diagonal.
void fused_potrf(Stream& stream, Part part, const View& a);

/// The same for the lower triangles of a stack.
struct Factors {
  Precision precision;
  Stack stack;
  Index count;
  int n;
  /// Their diagonals hold the reciprocals of the true ones.
  bool hold_reciprocals = false;
  /// Each of the stack's matrices has `spare_rows` more, and holds two: one under the other's
  /// transpose.
  bool are_paired = false;
  static constexpr int spare_rows = 4;

  template <class T>
  [[nodiscard]] constexpr Strided<T> matrix(Index number) const {
    Strided<T> a = matrix_of<T>(stack, are_paired ? number / 2 : number, n, n);
    if (are_paired && number % 2 == 1) return a.transposed();
    if (are_paired) a.data += spare_rows;
    return a;
  }
  [[nodiscard]] constexpr int squares() const {
    return (n - 1) / square_side(is_complex(precision)) + 1;
  }
};
/// `counters` are zeros: one, and two for each square of each matrix's diagonal.
void fused_potrf(Stream& stream, const Factors& factors, int* counters);

}  // namespace tilesolve::detail::gpu
