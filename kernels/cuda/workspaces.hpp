#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <span>

namespace tilesolve::detail::gpu {

/// The temporary memory of one stream's kernels: the caller's, or else its own.
class Workspaces {
 public:
  /// A kernel that keeps a copy in one may call another that packs its operand into the other.
  enum class Purpose { copy, packing };

  /// Later requests are served from `memory`, or if that is empty, from memory of its own.
  void borrow(std::span<std::byte> memory);

  /// Valid until the next request for the same purpose. Its own memory waits for the stream when it
  /// has to grow. Borrowed memory never waits, and throws OutOfMemory if it is too small.
  std::byte* take(Purpose purpose, std::size_t bytes, cudaStream_t stream);

  /// Frees its own memory. This is no destructor, because the GPU must be current.
  void release();

 private:
  struct Owned {
    void* memory = nullptr;
    std::size_t bytes = 0;
  };

  std::byte* take_borrowed(Purpose purpose, std::size_t bytes);

  std::array<Owned, 2> owned_{};
  std::span<std::byte> borrowed_;
  std::array<std::size_t, 2> borrowed_bytes_{};  // by purpose
};

}  // namespace tilesolve::detail::gpu
