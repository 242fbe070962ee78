#include "tiles/placement/replicator.hpp"

#include <algorithm>

#include "tiles/placement/tuning.hpp"

namespace tilesolve::detail {

Replicator::Replicator(const Machine& machine, std::span<const Task> tasks)
    : machine_(machine),
      tasks_(tasks),
      uses_(tasks, machine.grid),
      replicas_(uses_.tiles().size()),
      evictable_(machine.pools.size()) {}

void Replicator::run() {
  require_room();
  for (now_ = 0; now_ < tasks_.size(); ++now_) {
    const int device = uses_.device_of(now_);
    while (!gather_operands(device)) empty_device(device);
    machine_.submitter.run(tasks_[now_], device, [&](const TiledMatrix& matrix, Index i, Index j) {
      const Replica* replica = find(uses_.number_of(matrix, i, j), device);
      return replica != nullptr ? replica->address : matrix.home(i, j);
    });
    machine_.pools[device].tick();
    release_operands(device);
  }
}

void Replicator::require_room() const {
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const int device = uses_.device_of(task);
    std::size_t needed = 0;
    for (const Use& use : uses_.of_task(task)) {
      if (needs_slot(use.tile, device)) needed += uses_.tiles()[use.tile].matrix->tile_bytes();
    }
    machine_.pools[device].require_capacity(needed);
  }
}

bool Replicator::is_used_at_home(std::size_t tile, int device) const {
  const TileUses::Tile& entry = uses_.tiles()[tile];
  return !needs_slot(tile, device) && !machine_.device_copies.contains(entry.matrix);
}

bool Replicator::needs_slot(std::size_t tile, int device) const {
  const TileUses::Tile& entry = uses_.tiles()[tile];
  return entry.home().space != device && !entry.matrix->fixed_device &&
         !machine_.device_copies.contains(entry.matrix);
}

// Fails only if the device's memory is taken up by slots of the wrong size.
bool Replicator::gather_operands(int device) {
  for (const Use& use : uses_.of_task(now_)) {
    if (is_used_at_home(use.tile, device)) {
      for (Replica& replica : replicas_[use.tile]) write_back(use.tile, replica);
    } else if (find(use.tile, device) == nullptr && !replicate(use, device)) {
      return false;
    }
  }
  return true;
}

bool Replicator::replicate(const Use& use, int device) {
  const TileUses::Tile& tile = uses_.tiles()[use.tile];
  Replica replica{.device = device, .address = {}, .slot = {}, .next_use = now_};
  if (needs_slot(use.tile, device)) {
    if (!make_room(device, tile.matrix->tile_bytes())) return false;
    replica.slot = machine_.pools[device].take(tile.matrix->tile_bytes());
    replica.address = {replica.slot.data, leading_dimension(tile.matrix->height(tile.row)), device};
  } else {
    replica.address = machine_.device_copies.at(tile.matrix)->home(tile.row, tile.col);
  }

  // Every replica is current. One of them is the source if home is stale, or across the bus.
  std::vector<Replica>& replicas = replicas_[use.tile];
  const bool from_peer = !replicas.empty() && (!is_device(tile.home().space) ||
                                               std::ranges::any_of(replicas, &Replica::dirty));
  if (use.reads) {
    copy(use.tile, from_peer ? replicas.front().address : tile.home(), replica.address, false);
  }
  schedule(use.tile, replicas.emplace_back(replica), now_);
  return true;
}

void Replicator::release_operands(int device) {
  for (const Use& use : uses_.of_task(now_)) {
    if (use.is_last_of_value) discard(use.tile);
    Replica* replica = find(use.tile, device);
    if (replica == nullptr) continue;
    replica->dirty |= use.writes;
    if (worth_keeping(use, *replica)) {
      schedule(use.tile, *replica, use.next);
    } else {
      drop(use.tile, device);
    }
  }
}

// Another device's tile is kept only into the next step: were it kept for a later pass, each
// device would come to hold most of the matrix.
bool Replicator::worth_keeping(const Use& use, const Replica& replica) const {
  if (use.next == TileUses::never) return false;
  if (replica.dirty || replica.slot.data == nullptr ||
      !is_device(uses_.tiles()[use.tile].home().space))
    return true;
  const Task& next = tasks_[use.next];
  return next.stage_number == tasks_[now_].stage_number && next.step <= tasks_[now_].step + 1;
}

bool Replicator::make_room(int device, std::size_t bytes) {
  const SlotPool& pool = machine_.pools[device];
  if (pool.has_ready_slot(bytes)) return true;
  const std::size_t spare = std::clamp<std::size_t>(
      pool.capacity() / bytes / tuning::slots_per_spare, 1, tuning::most_spare_slots);
  while (pool.idle_count(bytes) < spare && evict_furthest(device, bytes)) {
  }
  return pool.idle_count(bytes) > 0;
}

bool Replicator::evict_furthest(int device, std::size_t bytes) {
  for (auto entry = evictable_[device].rbegin(); entry != evictable_[device].rend(); ++entry) {
    const auto [next_use, tile] = *entry;
    if (next_use == now_) break;
    if (find(tile, device)->slot.bytes < bytes) continue;
    drop(tile, device);
    return true;
  }
  return false;
}

// Afterwards the task's operands get new slots of just their sizes, which are known to fit.
void Replicator::empty_device(int device) {
  while (!evictable_[device].empty()) drop(evictable_[device].begin()->second, device);
  machine_.submitter.wait();
  machine_.pools[device].free_all();
}

Replicator::Replica* Replicator::find(std::size_t tile, int device) {
  const auto replica = std::ranges::find(replicas_[tile], device, &Replica::device);
  return replica == replicas_[tile].end() ? nullptr : &*replica;
}

void Replicator::schedule(std::size_t tile, Replica& replica, std::size_t next_use) {
  if (replica.slot.data == nullptr) return;
  evictable_[replica.device].erase({replica.next_use, tile});
  replica.next_use = next_use;
  evictable_[replica.device].emplace(next_use, tile);
}

void Replicator::drop(std::size_t tile, int device) {
  Replica& replica = *find(tile, device);
  // Another replica takes on the write-back, which may be needless by the time that one goes.
  for (Replica& other : replicas_[tile]) {
    if (other.device != device) other.dirty |= std::exchange(replica.dirty, false);
  }
  write_back(tile, replica);
  if (replica.slot.data != nullptr) {
    evictable_[device].erase({replica.next_use, tile});
    machine_.pools[device].give_back(replica.slot);
  }
  std::erase_if(replicas_[tile], [&](const Replica& other) { return other.device == device; });
}

void Replicator::discard(std::size_t tile) {
  for (Replica& replica : replicas_[tile]) replica.dirty = false;
  while (!replicas_[tile].empty()) drop(tile, replicas_[tile].back().device);
}

void Replicator::write_back(std::size_t tile, Replica& replica) {
  if (!std::exchange(replica.dirty, false)) return;
  copy(tile, replica.address, uses_.tiles()[tile].home(), true);
}

void Replicator::copy(std::size_t tile, const Address& from, const Address& to, bool homeward) {
  const auto& [matrix, row, col, part] = uses_.tiles()[tile];
  machine_.copier.copy({.from = {matrix->view(row, col, from), from.data},
                        .to = {matrix->view(row, col, to), to.data},
                        .part = part,
                        .write_back = homeward,
                        .urgent = tasks_[now_].is_urgent(),
                        .stage = tasks_[now_].stage,
                        .tile_row = row,
                        .tile_col = col});
}

}  // namespace tilesolve::detail
