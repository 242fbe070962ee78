#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>

#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// The buffers of calls that need no graph. They stay for the next call, unless they are large.
class KeptMemory {
 public:
  enum class Use { workspace, findings, jitters };

  explicit KeptMemory(Executor* executor) : executor_(executor) {}
  ~KeptMemory() { release_over(0); }
  KeptMemory(const KeptMemory&) = delete;
  KeptMemory& operator=(const KeptMemory&) = delete;

  /// At least so many bytes, as they were left. New findings are zeros. Nothing may be using them.
  std::span<std::byte> take(Use use, Space space, std::size_t bytes);
  /// When a call is over.
  void trim() noexcept;

 private:
  void release_over(std::size_t bytes) noexcept;

  Executor* executor_;
  std::map<std::pair<Use, Space>, std::span<std::byte>> buffers_;
};

}  // namespace tilesolve::detail
