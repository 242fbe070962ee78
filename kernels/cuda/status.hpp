#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <string>

#include "tilesolve/errors.hpp"

// Turns the status codes of CUDA and its libraries into our errors. `what` names the attempt.

namespace tilesolve::detail::gpu {

[[noreturn]] inline void fail(const char* what, const std::string& cause, bool out_of_memory) {
  const std::string message = std::string(what) + " failed on the GPU: " + cause;
  if (out_of_memory) throw OutOfMemory(message);
  throw DeviceError(message);
}

inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or it would be blamed on the next launch
  fail(what, cudaGetErrorString(status), status == cudaErrorMemoryAllocation);
}

inline void check(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(what, cublasGetStatusString(status), status == CUBLAS_STATUS_ALLOC_FAILED);
}

inline void check(cusolverStatus_t status, const char* what) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(what, "cuSOLVER status " + std::to_string(status), status == CUSOLVER_STATUS_ALLOC_FAILED);
}

/// Lets this thread allocate and make handles while a graph is being captured, which by default
/// CUDA takes for a mistake.
class RelaxedCapture {
 public:
  RelaxedCapture() noexcept { cudaThreadExchangeStreamCaptureMode(&other_); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  cudaStreamCaptureMode other_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace tilesolve::detail::gpu
