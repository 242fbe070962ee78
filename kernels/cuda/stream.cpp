#include "kernels/cuda/stream.hpp"

#include <utility>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/status.hpp"

namespace tilesolve::detail::gpu {

Stream::Stream(int gpu, bool urgent, bool poison)
    : gpu_(gpu), poison_(poison), has_fp64_tensor_cores_(gpu::has_fp64_tensor_cores(gpu)) {
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu),
        "reading the device's properties");
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading stream priorities");
  // A blocking stream is ordered with whatever the user does on the default stream.
  check(cudaStreamCreateWithPriority(&stream_, cudaStreamDefault, urgent ? highest : lowest),
        "making a stream");
}

Stream::~Stream() {
  const CurrentGpu current(gpu_);
  if (solver_ != nullptr) cusolverDnDestroy(solver_);
  if (blas_ != nullptr) cublasDestroy(blas_);
  cudaFree(workspace_);
  cudaStreamDestroy(stream_);
}

cublasHandle_t Stream::blas() {
  if (blas_ == nullptr) {
    check(cublasCreate(&blas_), "making a cuBLAS handle");
    check(cublasSetStream(blas_, stream_), "giving cuBLAS its stream");
  }
  return blas_;
}

cusolverDnHandle_t Stream::solver() {
  if (solver_ == nullptr) {
    check(cusolverDnCreate(&solver_), "making a cuSOLVER handle");
    check(cusolverDnSetStream(solver_, stream_), "giving cuSOLVER its stream");
  }
  return solver_;
}

std::byte* Stream::workspace(std::size_t bytes) {
  if (bytes > workspace_bytes_) {
    check(cudaStreamSynchronize(stream_), "waiting for a workspace");
    workspace_bytes_ = 0;
    check(cudaFree(std::exchange(workspace_, nullptr)), "freeing a workspace");
    check(cudaMalloc(&workspace_, bytes), "allocating a workspace");
    workspace_bytes_ = bytes;
  }
  if (poison_) check(cudaMemsetAsync(workspace_, 0xff, bytes, stream_), "filling a workspace");
  return static_cast<std::byte*>(workspace_);
}

}  // namespace tilesolve::detail::gpu
