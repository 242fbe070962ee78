#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "tiles/placement/memory.hpp"

namespace tilesolve::detail {

/// Room for one tile on a device. Its address is its token, so a copy into a reused slot waits
/// for the jobs that used the tile that it held before, and giving a slot back needs no wait.
struct Slot {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
};

/// One device's slots. They are kept from call to call.
class SlotPool {
 public:
  SlotPool(Memory& memory, int device) : memory_(&memory), device_(device) {}
  SlotPool(SlotPool&&) = default;

  /// Looks up how far the pool may grow, and returns that.
  std::size_t refresh_capacity();
  /// Throws OutOfMemory, with the budget that would do, unless the pool may hold `bytes`.
  void require_capacity(std::size_t bytes) const;
  /// Counts a task on this device. Idle slots age by this count.
  void tick() { ++clock_; }

  /// Whether a slot can be had without reusing one that was given back only just now.
  [[nodiscard]] bool has_ready_slot(std::size_t bytes) const;
  [[nodiscard]] std::size_t idle_count(std::size_t bytes) const;
  /// Requires has_ready_slot(), or an idle slot that is large enough.
  Slot take(std::size_t bytes);
  void give_back(Slot slot) { idle_.push_back({slot, clock_}); }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// These two are for when no job is under way.
  void reclaim_all();
  void free_all();

 private:
  struct Idle {
    Slot slot;
    Index since;
  };

  [[nodiscard]] std::deque<Idle>::const_iterator oldest_idle(std::size_t bytes) const;
  [[nodiscard]] bool has_old_idle_slot(std::size_t bytes) const;

  Memory* memory_;
  int device_;
  std::vector<Memory::Allocation> allocations_;
  std::deque<Idle> idle_;
  std::size_t bytes_ = 0;
  std::size_t capacity_ = 0;
  Index clock_ = 0;
};

}  // namespace tilesolve::detail
