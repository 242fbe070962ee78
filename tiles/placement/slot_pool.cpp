#include "tiles/placement/slot_pool.hpp"

#include <algorithm>

#include "tiles/core/byte_count.hpp"
#include "tiles/placement/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

std::size_t SlotPool::refresh_capacity() { return capacity_ = bytes_ + memory_->room(device_); }

void SlotPool::require_capacity(std::size_t bytes) const {
  if (bytes <= capacity_) return;
  const std::size_t usable = memory_->usable_bytes(device_);
  const std::size_t taken = usable - std::min(usable, capacity_);
  throw OutOfMemory("too little device memory for one task: it needs " +
                    describe_bytes(memory_->budget_for(taken + bytes)) + ", and the budget is " +
                    describe_bytes(memory_->budget_for(usable)) +
                    "; allow more, or use smaller tiles");
}

bool SlotPool::has_ready_slot(std::size_t bytes) const {
  return bytes_ + bytes <= capacity_ || has_old_idle_slot(bytes);
}

std::size_t SlotPool::idle_count(std::size_t bytes) const {
  return std::ranges::count_if(idle_, [&](const Idle& idle) { return idle.slot.bytes >= bytes; });
}

Slot SlotPool::take(std::size_t bytes) {
  if (!has_old_idle_slot(bytes) && bytes_ + bytes <= capacity_) {
    allocations_.push_back(memory_->allocate(device_, bytes));
    bytes_ += bytes;
    return {allocations_.back().get(), bytes};
  }
  const auto idle = oldest_idle(bytes);
  const Slot slot = idle->slot;
  idle_.erase(idle);
  return slot;
}

void SlotPool::reclaim_all() {
  idle_.clear();
  for (const Memory::Allocation& allocation : allocations_) {
    idle_.push_back(
        {{allocation.get(), allocation.get_deleter().bytes}, clock_ - tuning::fetch_distance});
  }
}

void SlotPool::free_all() {
  idle_.clear();
  allocations_.clear();
  bytes_ = 0;
}

std::deque<SlotPool::Idle>::const_iterator SlotPool::oldest_idle(std::size_t bytes) const {
  return std::ranges::find_if(idle_, [&](const Idle& idle) { return idle.slot.bytes >= bytes; });
}

bool SlotPool::has_old_idle_slot(std::size_t bytes) const {
  const auto idle = oldest_idle(bytes);
  return idle != idle_.end() && clock_ - idle->since >= tuning::fetch_distance;
}

}  // namespace tilesolve::detail
