#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <array>
#include <cstddef>

namespace tilesolve::detail::gpu {

/// A CUDA stream with library handles and workspaces that are its alone, since a handle shared by
/// streams gives wrong results. All are made on first use. Its GPU must be current for every call.
class Stream {
 public:
  /// With `poison`, the workspace is filled with NaN each time that it is handed out.
  Stream(int gpu, bool urgent, bool poison);
  /// On another's stream, which must outlive this.
  Stream(int gpu, cudaStream_t borrowed);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  [[nodiscard]] bool has_fp64_tensor_cores() const { return has_fp64_tensor_cores_; }

  cublasHandle_t blas();
  cusolverDnHandle_t solver();

  /// A kernel that keeps a copy in one may call another that packs its operand into the other.
  enum class Purpose { copy, packing };

  /// Valid until the next call for the same purpose.
  std::byte* workspace(Purpose purpose, std::size_t bytes);

 private:
  struct Workspace {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };

  int gpu_;
  bool poison_ = false;
  bool owns_stream_ = false;
  bool has_fp64_tensor_cores_;
  int multiprocessors_ = 0;
  cudaStream_t stream_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
  std::array<Workspace, 2> workspaces_{};
};

}  // namespace tilesolve::detail::gpu
