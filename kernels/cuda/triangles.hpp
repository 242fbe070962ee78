#pragma once

#include <cusolverDn.h>

#include <utility>

#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "kernels/recursive.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {

/// The kernels that have a triangular operand. Each makes few launches, since on a busy GPU every
/// launch has to wait for room.
template <Element T>
class Triangles : public Blas<T> {
 public:
  using Blas<T>::Blas;

  void trsm(Operation operation, const View& a, const View& b) {
    operation.kernel = Kernel::trsm;
    stream().has_fp64_tensor_cores() ? by_halves(operation, a, b) : Blas<T>::trsm(operation, a, b);
  }

  void trmm(Operation operation, const View& a, const View& b) {
    operation.kernel = Kernel::trmm;
    stream().has_fp64_tensor_cores() ? by_halves(operation, a, b) : Blas<T>::trmm(operation, a, b);
  }

  /// Bounds the workspace of the leaves, and the flops that they spend on zeros.
  [[nodiscard]] Index leaf_size(Kernel kernel) const {
    return kernel == Kernel::potrf ? (has_own_potrf() ? 4096 : 2048) : tune("T_LEAF", 2048);
  }

  void potrf_leaf(Part part, const View& a, Report* pivots) {
    if (!has_own_potrf()) return cusolver_potrf(part, a, pivots);
    fused_potrf(stream(), part, a);
    check_pivots(stream(), a, nullptr, pivots);
  }

  // Solves X L = I, or U X = I. The flops spent on zeros cost less than more launches would.
  void trtri_leaf(Part part, Diag diag, const View& a) {
    const View x = scratch_like(a, 0).first;
    generate(stream(), {.pattern = {.shift = 1}}, x);
    trsm({.part = part, .side = part == Part::Lower ? Side::Right : Side::Left, .diag = diag}, a,
         x);
    View target = a;  // moving it by a row leaves a unit diagonal out of the part
    if (diag == Diag::Unit) target.first_row += part == Part::Lower ? -1 : 1;
    lacpy(stream(), part, Outside::Keep, x, target);
  }

  void lauum_leaf(Part part, const View& a) {
    const View copy = scratch_like(a, 0).first;
    lacpy(stream(), part, Outside::Zero, a, copy);
    this->herk({.part = part}, copy.with(part == Part::Lower ? Op::ConjTrans : Op::NoTrans), a);
  }

 private:
  using Blas<T>::data;
  using Blas<T>::size;
  using Blas<T>::stream;

  [[nodiscard]] bool has_own_potrf() const {
    return stream().has_fp64_tensor_cores() && !is_complex(precision_of<T>);
  }

  // On a copy: cuSOLVER does not promise to leave the other triangle alone, and is slow on an
  // upper one. Transposed, an upper triangle poses the same problem as a lower one.
  void cusolver_potrf(Part part, const View& a, Report* pivots) {
    const Op op = part == Part::Lower ? Op::NoTrans : Op::Trans;
    int length = 0;
    check(routine_for<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                         cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize)(
              stream().solver(), CUBLAS_FILL_MODE_LOWER, size(a.rows), data(a),
              size(leading_dimension(a.rows)), &length),
          "sizing potrf's workspace");
    const auto [copy, spare] = scratch_like(a, length * sizeof(T) + sizeof(int));
    int* info = reinterpret_cast<int*>(spare + length * sizeof(T));
    lacpy(stream(), Part::Lower, Outside::Zero, a.with(op), copy);
    check(routine_for<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf)(
              stream().solver(), CUBLAS_FILL_MODE_LOWER, size(a.rows), data(copy), size(copy.ld),
              reinterpret_cast<Native<T>*>(spare), length, info),
          "potrf");
    check_pivots(stream(), copy, info, pivots);
    lacpy(stream(), part, Outside::Keep, copy.with(op), a);
  }

  // A square in the stream's workspace, and `spare_bytes` after it.
  std::pair<View, std::byte*> scratch_like(View a, std::size_t spare_bytes) {
    a.ld = leading_dimension(a.rows);
    const Index bytes = round_up(a.ld * a.cols * static_cast<Index>(sizeof(T)), 256);
    a.data = stream().workspace(Stream::Purpose::copy, bytes + spare_bytes);
    return {a, a.data + bytes};
  }

  // Our kernel spreads only B's other side over the GPU. So it takes diagonal blocks as large as
  // that side can keep the GPU busy with, and GEMM does the work between them.
  void by_halves(Operation operation, const View& a, const View& b, PackedDiagonal packed = {}) {
    const bool left = operation.side == Side::Left;
    if (packed.data == nullptr && a.rows <= 4096) {
      const bool is_broad =
          (left ? b.cols : b.rows) >= tune("T_BROAD", 32) * stream().multiprocessors();
      const Index block_size = (is_broad ? tune("T_TALL", 512) : tune("T_SHORT", 256)) /
                               (is_complex(a.precision) ? 2 : 1);
      packed = pack_diagonal(stream(), operation, a, block_size);
    }
    if (a.rows <= packed.block_size) return apply_packed(stream(), operation, packed, a, b);

    const recursive::Halves h(operation.part, a);
    const Index cut = h.a11.rows;
    struct Half {
      View a;
      View b;
    };
    Half source{h.a11, left ? b.block(0, 0, cut, b.cols) : b.block(0, 0, b.rows, cut)};
    Half target{h.a22, left ? b.block(cut, 0, b.rows - cut, b.cols)
                            : b.block(0, cut, b.rows, b.cols - cut)};
    const bool seen_lower = (operation.part == Part::Lower) == (a.op == Op::NoTrans);
    if (seen_lower != left) std::swap(source, target);
    const auto couple = [&](Scalar alpha, Scalar beta) {
      this->gemm({.alpha = alpha, .beta = beta}, left ? h.a21 : source.b, left ? source.b : h.a21,
                 target.b);
    };

    if (operation.kernel == Kernel::trsm) {
      by_halves(operation, source.a, source.b, packed);
      couple(-1, std::exchange(operation.alpha, 1));
      by_halves(operation, target.a, target.b, packed);
    } else {
      by_halves(operation, target.a, target.b, packed);
      couple(operation.alpha, 1);
      by_halves(operation, source.a, source.b, packed);
    }
  }
};

}  // namespace tilesolve::detail::gpu
