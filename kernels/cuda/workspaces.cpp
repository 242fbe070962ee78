#include "kernels/cuda/workspaces.hpp"

#include <cstdint>
#include <utility>

#include "kernels/cuda/status.hpp"
#include "tiles/core/byte_count.hpp"

namespace tilesolve::detail::gpu {
namespace {

constexpr std::size_t workspace_alignment = 256;  // as cudaMalloc's

}  // namespace

void Workspaces::release() {
  for (const Owned& owned : std::exchange(owned_, {})) cudaFree(owned.memory);
}

void Workspaces::borrow(std::span<std::byte> memory) {
  if (reinterpret_cast<std::uintptr_t>(memory.data()) % workspace_alignment != 0) {
    throw InvalidArgument("a workspace must be aligned to 256 bytes");
  }
  borrowed_ = memory;
  borrowed_bytes_ = {};
}

std::byte* Workspaces::take(Purpose purpose, std::size_t bytes, cudaStream_t stream) {
  if (!borrowed_.empty()) return take_borrowed(purpose, bytes);
  Owned& owned = owned_.at(static_cast<std::size_t>(purpose));
  if (bytes > owned.bytes) {
    check(cudaStreamSynchronize(stream), "waiting for a workspace");
    owned.bytes = 0;
    check(cudaFree(std::exchange(owned.memory, nullptr)), "freeing a workspace");
    check(cudaMalloc(&owned.memory, bytes), "allocating a workspace");
    owned.bytes = bytes;
  }
  return static_cast<std::byte*>(owned.memory);
}

// One purpose takes the front and the other the back, so that neither moves when the other grows.
std::byte* Workspaces::take_borrowed(Purpose purpose, std::size_t bytes) {
  bytes = (bytes + workspace_alignment - 1) / workspace_alignment * workspace_alignment;
  borrowed_bytes_.at(static_cast<std::size_t>(purpose)) = bytes;
  const std::size_t usable = borrowed_.size() / workspace_alignment * workspace_alignment;
  if (const std::size_t needed = borrowed_bytes_[0] + borrowed_bytes_[1]; needed > usable) {
    throw OutOfMemory("the workspace has " + describe_bytes(borrowed_.size()) +
                      ", and the kernel needs at least " + describe_bytes(needed));
  }
  return borrowed_.data() + (purpose == Purpose::copy ? 0 : usable - bytes);
}

}  // namespace tilesolve::detail::gpu
