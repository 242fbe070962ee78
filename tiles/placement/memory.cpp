#include "tiles/placement/memory.hpp"

#include <algorithm>

#include "tiles/placement/tuning.hpp"

namespace tilesolve::detail {
namespace {

std::size_t excess(std::size_t amount, std::size_t over) { return amount - std::min(amount, over); }

std::size_t most_for_workspaces(std::size_t budget) {
  return excess(budget, tuning::workspace_threshold) / 2;
}

}  // namespace

void Memory::Release::operator()(std::byte* data) const noexcept {
  owner->executor_.release(space, data);
  if (is_device(space)) owner->used_[space] -= bytes;
}

Memory::Memory(Executor& executor, int devices, std::optional<std::size_t> budget)
    : executor_(executor), budget_(budget), used_(devices) {}

Memory::Allocation Memory::allocate(Space space, std::size_t bytes) {
  Allocation allocation(executor_.allocate(space, bytes), {this, space, bytes});
  if (is_device(space)) {
    used_[space] += bytes;
    peak_ = std::max(peak_, used_[space]);
  }
  return allocation;
}

std::size_t Memory::usable_bytes(int device) const {
  std::size_t shared_bytes = executor_.free_bytes(device) + used_[device];
  std::size_t sharers = 1;
  for (int other = 0; other < std::ssize(used_); ++other) {
    if (other == device || executor_.memory_id_of(other) != executor_.memory_id_of(device))
      continue;
    shared_bytes += used_[other];
    ++sharers;
  }
  const std::size_t share = excess(shared_bytes / sharers, set_aside_);
  if (!budget_) return share;
  return std::min(share, *budget_ - std::min(most_for_workspaces(*budget_),
                                             tuning::workspace_bytes + set_aside_));
}

std::size_t Memory::room(Space space) const {
  return is_device(space) ? excess(usable_bytes(space), used_[space]) : executor_.free_bytes(space);
}

bool Memory::budget_allows_aside(std::size_t bytes) const {
  return !budget_ || bytes == 0 || most_for_workspaces(*budget_) >= tuning::workspace_bytes + bytes;
}

std::size_t Memory::beyond_set_aside(std::size_t bytes) const { return excess(bytes, set_aside_); }

std::size_t Memory::budget_for(std::size_t bytes) const {
  return bytes +
         std::min(excess(bytes, tuning::workspace_threshold), tuning::workspace_bytes + set_aside_);
}

}  // namespace tilesolve::detail
