#include "kernels/cuda/stream.hpp"

#include <utility>

#include "kernels/cuda/status.hpp"
#include "kernels/cuda/tensor_kernels.hpp"

namespace tilesolve::detail::gpu {

Stream::Stream(int gpu, cudaStream_t borrowed)
    : gpu_(gpu), has_fp64_tensor_cores_(gpu::has_fp64_tensor_cores(gpu)), stream_(borrowed) {
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu),
        "reading the device's properties");
}

Stream::Stream(int gpu, bool urgent, bool poison) : Stream(gpu, nullptr) {
  poison_ = poison;
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading stream priorities");
  // A blocking stream is ordered with whatever the user does on the default stream.
  check(cudaStreamCreateWithPriority(&stream_, cudaStreamDefault, urgent ? highest : lowest),
        "making a stream");
  owns_stream_ = true;
}

Stream::~Stream() {
  const CurrentGpu current(gpu_);
  if (solver_ != nullptr) cusolverDnDestroy(solver_);
  if (blas_ != nullptr) cublasDestroy(blas_);
  for (const Workspace& workspace : workspaces_) cudaFree(workspace.memory);
  if (owns_stream_) cudaStreamDestroy(stream_);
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

std::byte* Stream::workspace(Purpose purpose, std::size_t bytes) {
  Workspace& workspace = workspaces_.at(static_cast<std::size_t>(purpose));
  if (bytes > workspace.bytes) {
    check(cudaStreamSynchronize(stream_), "waiting for a workspace");
    workspace.bytes = 0;
    check(cudaFree(std::exchange(workspace.memory, nullptr)), "freeing a workspace");
    check(cudaMalloc(&workspace.memory, bytes), "allocating a workspace");
    workspace.bytes = bytes;
  }
  if (poison_)
    check(cudaMemsetAsync(workspace.memory, 0xff, bytes, stream_), "filling a workspace");
  return static_cast<std::byte*>(workspace.memory);
}

}  // namespace tilesolve::detail::gpu
