#pragma once

#include <cusolverDn.h>

#include <utility>

#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/halving.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "kernels/tuning.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/core/tuning.hpp"

namespace tilesolve::detail::gpu {

/// The kernels that have a triangular operand. Each makes few launches, since on a busy GPU every
/// launch has to wait for room.
template <Element T>
class Triangles : public Blas<T> {
 public:
  using Blas<T>::Blas;

  void trsm(Operation operation, const View& a, const View& b, bool inverts = false) {
    operation.kernel = Kernel::trsm;
    if (!stream().has_fp64_tensor_cores()) return Blas<T>::trsm(operation, a, b);
    if ((operation.side == Side::Left ? b.cols : b.rows) <= tuning::few_vectors)
      return trsv(stream(), operation, a, b);
    Halving<T>(stream(), operation, inverts).run(a, b);
  }

  void trmm(Operation operation, const View& a, const View& b) {
    operation.kernel = Kernel::trmm;
    if (!stream().has_fp64_tensor_cores()) return Blas<T>::trmm(operation, a, b);
    Halving<T>(stream(), operation, false).run(a, b);
  }

  [[nodiscard]] bool is_leaf(Kernel kernel, const View& a) const {
    const bool may_be_large =
        kernel == Kernel::potrf || (kernel == Kernel::trtri && a.first_row == 0);
    return a.rows <= (may_be_large && has_own_potrf() ? tuning::largest_lone_gpu_leaf
                                                      : tuning::largest_gpu_leaf);
  }

  void flip(Part part, const View& a) { gpu::flip(stream(), part, a); }

  void potrf_leaf(Part part, const View& a, Report* pivots) {
    if (!has_own_potrf()) return cusolver_potrf(part, a, pivots);
    fused_potrf(stream(), part, a);
    check_pivots(stream(), a, nullptr, pivots);
  }

  // Solves X L = I, or U X = I.
  void trtri_leaf(Part part, Diag diag, const View& a) {
    const View x = scratch_like(a, 0).first;
    generate(stream(), {.pattern = {.shift = 1}}, x);
    trsm({.part = part, .side = part == Part::Lower ? Side::Right : Side::Left, .diag = diag}, a, x,
         true);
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
};

}  // namespace tilesolve::detail::gpu
