#include "kernels/cuda/stream.hpp"

#include <cstdlib>
#include <string_view>

#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/cuda/tensor_kernels.hpp"

namespace tilesolve::detail::gpu {

namespace {

// Whether the environment tells NVIDIA's libraries to round single-precision inputs to 11 bits.
bool is_tf32_forced() {
  const char* value = std::getenv("NVIDIA_TF32_OVERRIDE");  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && std::string_view(value) != "0";
}

}  // namespace

Stream::Stream(int gpu, cudaStream_t borrowed, GpuOptions options)
    : gpu_(gpu), options_(options), stream_(borrowed) {
  const CurrentGpu current(gpu);
  has_fp64_tensor_cores_ = gpu::has_fp64_tensor_cores(gpu);
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, gpu),
        "reading the device's properties");
  check(cudaDeviceGetAttribute(&most_shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
        "reading the device's properties");
}

Stream::Stream(int gpu, bool urgent, GpuOptions options) : Stream(gpu, nullptr, options) {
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
  workspaces_.release();
  if (owns_stream_) cudaStreamDestroy(stream_);
}

cublasHandle_t Stream::blas(Precision precision) {
  if (blas_ == nullptr) {
    check(cublasCreate(&blas_), "making a cuBLAS handle");
    check(cublasSetStream(blas_, stream_), "giving cuBLAS its stream");
  }
  // Only the pedantic mode ignores a forced TF32. It may be slower, so it is kept for that case.
  static const bool is_forced = is_tf32_forced();
  const auto mode = is_forced && is_single(precision) ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
  check(cublasSetMathMode(blas_, mode), "setting cuBLAS's math mode");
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
  std::byte* memory = workspaces_.take(purpose, bytes, stream_);
  if (options_.poisons_workspaces)
    check(cudaMemsetAsync(memory, 0xff, bytes, stream_), "filling a workspace");
  return memory;
}

}  // namespace tilesolve::detail::gpu
