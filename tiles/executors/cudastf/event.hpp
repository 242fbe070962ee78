#pragma once

#include <memory>

#include "kernels/cuda/status.hpp"

namespace tilesolve::detail::gpu {

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

/// The stream's GPU must be current.
inline Event record_event(cudaStream_t stream) {
  cudaEvent_t handle = nullptr;
  check(cudaEventCreate(&handle), "making an event");
  Event event(handle, cudaEventDestroy);
  check(cudaEventRecord(handle, stream), "recording an event");
  return event;
}

}  // namespace tilesolve::detail::gpu
