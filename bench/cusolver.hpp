#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/blas.hpp"

namespace tilesolve::bench {

using detail::routine_for;
using detail::gpu::check;
using detail::gpu::Native;

inline std::shared_ptr<void> device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating an array");
  return {memory, cudaFree};
}

inline std::shared_ptr<cublasContext> cublas_handle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "making a cuBLAS handle");
  return {handle, cublasDestroy};
}

inline std::shared_ptr<cusolverDnContext> cusolver_handle() {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle), "making a cuSOLVER handle");
  return {handle, cusolverDnDestroy};
}

template <Element T>
inline constexpr cudaDataType data_type = routine_for<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                                                         CUDA_C_64F);

inline void synchronize() { check(cudaDeviceSynchronize(), "a peer's run"); }

/// cuSOLVER on the lower triangle of a device array of its own. Calls return before they are done.
template <Element T>
class Cusolver {
 public:
  explicit Cusolver(Index n) : n_(static_cast<int>(n)), array_(device_memory(n * n * sizeof(T))) {
    std::size_t host_bytes = 0;
    check(cusolverDnXpotrf_bufferSize(handle_.get(), nullptr, lower, n_, type, a(), n_, type,
                                      &potrf_bytes_, &host_bytes),
          "sizing cuSOLVER's potrf");
    potrf_work_ = device_memory(potrf_bytes_);
    host_work_.resize(host_bytes);
  }

  [[nodiscard]] Native<T>* a() const { return static_cast<Native<T>*>(array_.get()); }

  void potrf() {
    check(
        cusolverDnXpotrf(handle_.get(), nullptr, lower, n_, type, a(), n_, type, potrf_work_.get(),
                         potrf_bytes_, host_work_.data(), host_work_.size(), info()),
        "cuSOLVER's potrf");
  }

  /// Of the last call.
  [[nodiscard]] bool succeeded() const {
    int result = 0;
    check(cudaMemcpy(&result, info(), sizeof(int), cudaMemcpyDeviceToHost), "reading info");
    return result == 0;
  }

  void reserve_for_potri() {
    check(routine_for<T>(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize,
                         cusolverDnCpotri_bufferSize, cusolverDnZpotri_bufferSize)(
              handle_.get(), lower, n_, a(), n_, &potri_length_),
          "sizing cuSOLVER's potri");
    potri_work_ = device_memory(potri_length_ * sizeof(T));
  }

  void potri() {
    check(routine_for<T>(cusolverDnSpotri, cusolverDnDpotri, cusolverDnCpotri, cusolverDnZpotri)(
              handle_.get(), lower, n_, a(), n_, static_cast<Native<T>*>(potri_work_.get()),
              potri_length_, info()),
          "cuSOLVER's potri");
  }

  void potrs(void* b, Index columns) {
    check(cusolverDnXpotrs(handle_.get(), nullptr, lower, n_, columns, type, a(), n_, type, b, n_,
                           info()),
          "cuSOLVER's potrs");
  }

 private:
  static constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  static constexpr cudaDataType type = data_type<T>;

  [[nodiscard]] int* info() const { return static_cast<int*>(info_.get()); }

  int n_;
  std::shared_ptr<void> array_;
  std::shared_ptr<cusolverDnContext> handle_ = cusolver_handle();
  std::shared_ptr<void> info_ = device_memory(sizeof(int));
  std::shared_ptr<void> potrf_work_;
  std::shared_ptr<void> potri_work_;
  std::size_t potrf_bytes_ = 0;
  int potri_length_ = 0;
  std::vector<std::byte> host_work_;
};

}  // namespace tilesolve::bench
