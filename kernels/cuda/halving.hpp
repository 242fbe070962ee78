#pragma once

#include <utility>

#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "kernels/recursive.hpp"
#include "kernels/tuning.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {

/// A TRSM or TRMM of any size: our kernel on the triangle's diagonal blocks, and GEMM between them.
template <Element T>
class Halving {
 public:
  /// With `inverts`, B is the identity on its way to the inverse, and its zeros are skipped.
  Halving(Stream& stream, const Operation& operation, bool inverts)
      : stream_(stream),
        operation_(operation),
        left_(operation.side == Side::Left),
        inverts_(inverts) {}

  void run(const View& a, const View& b) { run({a, b}, operation_.alpha, {}); }

 private:
  struct Piece {
    View a;
    View b;
  };

  void run(const Piece& piece, Scalar alpha, PackedDiagonal packed) {
    const auto& [a, b] = piece;
    Operation operation = operation_;
    operation.alpha = alpha;
    if (packed.data == nullptr && a.rows <= tuning::largest_packing) {
      packed = pack_diagonal(stream_, operation, a, block_size(b));
    }
    if (a.rows <= packed.block_size)
      return apply_packed(stream_, operation, packed, a, reached_by(a, b));

    // The source's part of B enters the target's, and not the other way round.
    const recursive::Halves h(operation.part, a);
    const Index cut = h.a11.rows;
    Piece source{h.a11, left_ ? b.block(0, 0, cut, b.cols) : b.block(0, 0, b.rows, cut)};
    Piece target{h.a22, left_ ? b.block(cut, 0, b.rows - cut, b.cols)
                              : b.block(0, cut, b.rows, b.cols - cut)};
    const bool seen_lower = (operation.part == Part::Lower) == (a.op == Op::NoTrans);
    if (seen_lower != left_) std::swap(source, target);
    const auto couple = [&](Operation scalars) {
      scalars.rounding = operation.rounding;
      const View from = reached_by(source.a, source.b);
      Blas<T>(stream_).gemm(scalars, left_ ? h.a21 : from, left_ ? from : h.a21,
                            reached_by(source.a, target.b));
    };

    if (operation.kernel == Kernel::trsm) {
      run(source, alpha, packed);
      couple({.alpha = -1, .beta = alpha});
      run(target, 1, packed);
    } else {
      run(target, alpha, packed);
      couple({.alpha = alpha, .beta = 1});
      run(source, alpha, packed);
    }
  }

  [[nodiscard]] Index block_size(const View& b) const {
    return tuning::diagonal_block_size(left_ ? b.cols : b.rows, stream_.multiprocessors()) /
           (is_complex(b.precision()) ? 2 : 1);
  }

  // The rows of B (or from the left, its columns) that are not zero beside the diagonal block `a`.
  [[nodiscard]] View reached_by(const View& a, const View& b) const {
    if (!inverts_) return b;
    const Index zeros = a.first_row - (left_ ? b.first_col : b.first_row);
    return left_ ? b.block(0, zeros, b.rows, b.cols - zeros)
                 : b.block(zeros, 0, b.rows - zeros, b.cols);
  }

  Stream& stream_;
  Operation operation_;
  bool left_;
  bool inverts_;
};

}  // namespace tilesolve::detail::gpu
