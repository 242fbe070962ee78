#pragma once

#include <cusolverDn.h>

#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {

/// cuSOLVER's routines for one triangle. They work on a lower-triangular copy, because they do not
/// promise to leave the other triangle alone, and their upper forms are slower.
template <Element T>
class Solver : public Blas<T> {
 public:
  using Blas<T>::Blas;

  /// Bounds the copy.
  static constexpr Index leaf_size() { return 2048; }

  void potrf_leaf(Part part, const View& a, Report* pivots) {
    const int length =
        work_length(routine_for<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                                   cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize),
                    a);
    const Packed packed = pack(part, a, length * sizeof(T));
    run(routine_for<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf),
        packed, length, "potrf");
    check_pivots(stream(), packed.lower, packed.info, pivots);
    unpack(part, packed, a);
  }

  void trtri_leaf(Part part, Diag diag, const View& a) {
    const auto unit = diag == Diag::Unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    const cudaDataType type = routine_for<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
    const Index ld = leading_dimension(a.rows);
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXtrtri_bufferSize(stream().solver(), CUBLAS_FILL_MODE_LOWER, unit, a.rows, type,
                                      a.data, ld, &device_bytes, &host_bytes),
          "sizing trtri's workspace");
    const Packed packed = pack(part, a, device_bytes);
    check(cusolverDnXtrtri(stream().solver(), CUBLAS_FILL_MODE_LOWER, unit, a.rows, type,
                           packed.lower.data, ld, packed.work, device_bytes,
                           stream().host_workspace(host_bytes), host_bytes, packed.info),
          "trtri");
    unpack(part, packed, a);
  }

  void lauum_leaf(Part part, const View& a) {
    const int length =
        work_length(routine_for<T>(cusolverDnSlauum_bufferSize, cusolverDnDlauum_bufferSize,
                                   cusolverDnClauum_bufferSize, cusolverDnZlauum_bufferSize),
                    a);
    const Packed packed = pack(part, a, length * sizeof(T));
    run(routine_for<T>(cusolverDnSlauum, cusolverDnDlauum, cusolverDnClauum, cusolverDnZlauum),
        packed, length, "lauum");
    unpack(part, packed, a);
  }

 private:
  using Blas<T>::data;
  using Blas<T>::size;
  using Blas<T>::stream;

  struct Packed {
    View lower;
    int* info;
    std::byte* work;
  };

  template <class Query>
  int work_length(Query query, const View& a) {
    int length = 0;
    check(query(stream().solver(), CUBLAS_FILL_MODE_LOWER, size(a.rows), data(a),
                size(leading_dimension(a.rows)), &length),
          "sizing cuSOLVER's workspace");
    return length;
  }

  template <class Routine>
  void run(Routine routine, const Packed& packed, int length, const char* name) {
    const View& a = packed.lower;
    check(routine(stream().solver(), CUBLAS_FILL_MODE_LOWER, size(a.rows), data(a), size(a.ld),
                  reinterpret_cast<Native<T>*>(packed.work), length, packed.info),
          name);
  }

  // An upper triangle, transposed, poses the same problems as a lower one.
  static Op op_for(Part part) { return part == Part::Lower ? Op::NoTrans : Op::Trans; }

  Packed pack(Part part, const View& a, std::size_t work_bytes) {
    constexpr Index alignment = 256;
    View lower = a;
    lower.ld = leading_dimension(a.rows);
    const Index work_offset =
        alignment + round_up(lower.ld * a.cols * static_cast<Index>(sizeof(T)), alignment);
    std::byte* memory = stream().workspace(work_offset + work_bytes);
    lower.data = memory + alignment;
    lacpy(stream(), Part::Lower, Outside::Zero, a.with(op_for(part)), lower);
    return {lower, reinterpret_cast<int*>(memory), memory + work_offset};
  }

  void unpack(Part part, const Packed& packed, const View& a) {
    lacpy(stream(), part, Outside::Keep, packed.lower.with(op_for(part)), a);
  }
};

}  // namespace tilesolve::detail::gpu
