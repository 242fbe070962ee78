#pragma once

#include <cstddef>

#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail {

/// Hands out the parts of a workspace. Without memory, it only adds up their sizes.
class Carver {
 public:
  constexpr explicit Carver(std::byte* memory, Index alignment = 256)
      : memory_(memory), alignment_(alignment) {}

  template <class T = std::byte>
  constexpr T* take(Index count) {
    const std::size_t offset = skip<T>(count);
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + offset);
  }
  /// The same, but gives the part's offset.
  template <class T = std::byte>
  constexpr std::size_t skip(Index count) {
    const std::size_t offset = bytes_;
    bytes_ += round_up(count * static_cast<Index>(sizeof(T)), alignment_);
    return offset;
  }
  [[nodiscard]] constexpr std::size_t bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  Index alignment_;
  std::size_t bytes_ = 0;
};

}  // namespace tilesolve::detail
