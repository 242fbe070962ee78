#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstddef>
#include <span>

#include "kernels/cuda/workspaces.hpp"
#include "tiles/core/call.hpp"
#include "tiles/core/gpu_options.hpp"

namespace tilesolve::detail::gpu {

/// A CUDA stream with library handles and workspaces that are its alone, since a handle shared by
/// streams gives wrong results. All are made on first use. Its GPU must be current for every call.
class Stream {
 public:
  Stream(int gpu, bool urgent, GpuOptions options);
  /// On another's stream, which must outlive the work.
  Stream(int gpu, cudaStream_t borrowed, GpuOptions options = {});
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] cudaStream_t get() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  /// For one thread block.
  [[nodiscard]] std::size_t most_shared_bytes() const { return most_shared_bytes_; }

  [[nodiscard]] bool has_fp64_tensor_cores() const { return has_fp64_tensor_cores_; }
  [[nodiscard]] bool keeps_to_portable() const { return options_.keeps_to_portable; }
  [[nodiscard]] CopyRoute copy_route() const { return options_.copy_route; }

  /// Set to keep all the digits of that precision.
  cublasHandle_t blas(Precision precision = Precision::Double);
  cusolverDnHandle_t solver();

  /// As Workspaces::borrow and Workspaces::take.
  using Purpose = Workspaces::Purpose;
  void borrow_workspace(std::span<std::byte> memory) { workspaces_.borrow(memory); }
  std::byte* workspace(Purpose purpose, std::size_t bytes);

 private:
  int gpu_;
  GpuOptions options_;
  bool owns_stream_ = false;
  bool has_fp64_tensor_cores_ = false;
  int multiprocessors_ = 0;
  int most_shared_bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
  Workspaces workspaces_;
};

}  // namespace tilesolve::detail::gpu
