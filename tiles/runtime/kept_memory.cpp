#include "tiles/runtime/kept_memory.hpp"

#include <algorithm>
#include <bit>

#include "tiles/runtime/tuning.hpp"

namespace tilesolve::detail {

std::span<std::byte> KeptMemory::take(Use use, Space space, std::size_t bytes) {
  std::span<std::byte>& buffer = buffers_[{use, space}];
  if (buffer.size() >= bytes) return buffer;
  if (!buffer.empty()) executor_->release(space, std::exchange(buffer, {}).data());
  if (bytes <= tuning::most_kept_bytes) bytes = std::bit_ceil(bytes);
  buffer = {executor_->allocate(space, bytes), bytes};
  if (use == Use::findings) std::ranges::fill(buffer, std::byte{});
  return buffer;
}

void KeptMemory::trim() noexcept { release_over(tuning::most_kept_bytes); }

void KeptMemory::release_over(std::size_t bytes) noexcept {
  for (auto& [key, buffer] : buffers_) {
    if (buffer.size() > bytes) executor_->release(key.second, std::exchange(buffer, {}).data());
  }
}

}  // namespace tilesolve::detail
