#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

namespace tilesolve::detail::gpu {

/// Makes a GPU current, and then restores the thread's context, or its lack of one. To restore the
/// device's number instead would start a context on GPU 0, which a fresh thread names.
class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu) noexcept : previous_(context()) {
    int current = -1;
    if (previous_ != nullptr) cudaGetDevice(&current);
    has_switched_ = current != gpu && cudaSetDevice(gpu) == cudaSuccess;
  }
  ~CurrentGpu() {
    static auto* const set = from_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    if (has_switched_) set(previous_);
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

  /// The thread's, or null.
  static CUcontext context() noexcept {
    static auto* const get = from_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    CUcontext context = nullptr;
    return get != nullptr && get(&context) == CUDA_SUCCESS ? context : nullptr;
  }

 private:
  // Not linked, so that the cluster's module also loads on a host without a driver.
  template <class Function>
  static Function* from_driver(const char* name) noexcept {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver != nullptr ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
  }

  CUcontext previous_;
  bool has_switched_ = false;
};

}  // namespace tilesolve::detail::gpu
