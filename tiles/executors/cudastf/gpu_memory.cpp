#include "tiles/executors/cudastf/gpu_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>

#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/core/byte_count.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

// Touching the pages on every core and then pinning them is much faster than cudaHostAlloc.
std::byte* allocate_pinned(std::size_t bytes) {
  constexpr std::size_t page = 4096;
  bytes = (bytes + page - 1) / page * page;
  std::unique_ptr<std::byte, decltype(&std::free)> memory(allocate_host(bytes), std::free);
#pragma omp parallel for if (bytes > tuning::parallel_pinning_bytes)
  for (std::size_t offset = 0; offset < bytes; offset += page) memory.get()[offset] = std::byte{};
  check(cudaHostRegister(memory.get(), bytes, cudaHostRegisterPortable | cudaHostRegisterMapped),
        ("pinning " + describe_bytes(bytes) + " of host memory").c_str());
  return memory.release();
}

// Kernels write their reports through the host's address, which a few systems do not allow for
// registered memory. cudaHostAlloc's memory always has the same address on both sides.
bool registered_memory_is_addressable(const std::vector<int>& gpus) {
  return std::ranges::all_of(gpus, [](int gpu) {
    int same_address = 0;
    cudaDeviceGetAttribute(&same_address, cudaDevAttrCanUseHostPointerForRegisteredMem, gpu);
    return same_address != 0;
  });
}

}  // namespace

std::size_t free_bytes(const std::vector<int>& gpus, Space space) {
  if (!is_device(space)) return free_host_bytes();
  const CurrentGpu current(gpus[space]);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the free memory");
  int is_integrated = 0;
  check(cudaDeviceGetAttribute(&is_integrated, cudaDevAttrIntegrated, gpus[space]),
        "reading the device's properties");
  // Its memory is the host's, where CUDA counts the page cache as used, and knows no job's limit.
  if (is_integrated != 0) free = free_host_bytes();
  const std::size_t margin = tuning::margin_per_device * std::ranges::count(gpus, gpus[space]);
  return free - std::min({margin, total / 4, free});
}

Space space_of(const std::vector<int>& gpus, const void* array) {
  if (array == nullptr) return pageable_host;
  const CurrentGpu current(gpus[0]);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, array), "locating an array");
  if (attributes.type == cudaMemoryTypeManaged) {
    throw InvalidArgument("managed memory is not supported; use host or device memory");
  }
  if (attributes.type != cudaMemoryTypeDevice) return pageable_host;
  const auto device = std::ranges::find(gpus, attributes.device);
  if (device == gpus.end()) {
    throw InvalidArgument("the array is on GPU " + std::to_string(attributes.device) +
                          ", which is not one of this context's devices");
  }
  return static_cast<Space>(device - gpus.begin());
}

std::byte* allocate(const std::vector<int>& gpus, Space space, std::size_t bytes) {
  const CurrentGpu current(gpus[std::max(space, 0)]);
  void* memory = nullptr;
  if (is_device(space)) {
    check(cudaMalloc(&memory, bytes), ("allocating " + describe_bytes(bytes)).c_str());
  } else if (registered_memory_is_addressable(gpus)) {
    memory = allocate_pinned(bytes);
  } else {
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable), "allocating pinned memory");
  }
  return static_cast<std::byte*>(memory);
}

void release(const std::vector<int>& gpus, Space space, std::byte* memory) noexcept {
  const CurrentGpu current(gpus[std::max(space, 0)]);
  if (is_device(space)) {
    cudaFree(memory);
  } else if (registered_memory_is_addressable(gpus)) {
    cudaHostUnregister(memory);
    std::free(memory);
  } else {
    cudaFreeHost(memory);
  }
}

}  // namespace tilesolve::detail::gpu
