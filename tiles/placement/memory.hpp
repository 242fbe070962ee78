#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// Hands out an executor's memory, and keeps account of it against each device's budget.
class Memory {
 public:
  struct Release {
    Memory* owner;
    Space space;
    std::size_t bytes;
    void operator()(std::byte* data) const noexcept;
  };
  using Allocation = std::unique_ptr<std::byte, Release>;

  Memory(Executor& executor, int devices, std::optional<std::size_t> budget);

  Allocation allocate(Space space, std::size_t bytes);

  /// All that the device may hold, what it holds now included. Asks the executor, so it is not
  /// free.
  [[nodiscard]] std::size_t usable_bytes(int device) const;
  /// What is left of that, or on the host what is free.
  [[nodiscard]] std::size_t room(Space space) const;
  [[nodiscard]] std::size_t peak() const { return peak_; }

  /// From now on, each device leaves at least so much for the workspaces of residues. Under a
  /// budget that is too small for that, it leaves as much as the budget allows for workspaces.
  void set_aside(std::size_t bytes) { set_aside_ = std::max(set_aside_, bytes); }
  [[nodiscard]] bool budget_allows_aside(std::size_t bytes) const;
  /// How much less room there would be after set_aside(bytes).
  [[nodiscard]] std::size_t beyond_set_aside(std::size_t bytes) const;

  /// The least budget that leaves `bytes` usable.
  [[nodiscard]] std::size_t budget_for(std::size_t bytes) const;

 private:
  Executor& executor_;
  std::optional<std::size_t> budget_;
  std::vector<std::size_t> used_;
  std::size_t peak_ = 0;
  std::size_t set_aside_ = 0;
};

}  // namespace tilesolve::detail
