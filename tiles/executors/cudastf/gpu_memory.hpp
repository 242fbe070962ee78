#pragma once

#include <cstddef>
#include <vector>

#include "tiles/core/call.hpp"

// Memory on GPUs, and pinned memory on the host. `gpus` maps grid devices to GPU ids.

namespace tilesolve::detail::gpu {

std::size_t free_bytes(const std::vector<int>& gpus, Space space);
Space space_of(const std::vector<int>& gpus, const void* array);
std::byte* allocate(const std::vector<int>& gpus, Space space, std::size_t bytes);
void release(const std::vector<int>& gpus, Space space, std::byte* memory) noexcept;

}  // namespace tilesolve::detail::gpu
