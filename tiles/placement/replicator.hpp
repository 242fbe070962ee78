#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "tiles/placement/copier.hpp"
#include "tiles/placement/slot_pool.hpp"
#include "tiles/placement/storage.hpp"
#include "tiles/placement/submitter.hpp"
#include "tiles/placement/tile_uses.hpp"

namespace tilesolve::detail {

/// For a host array or a misaligned one that fits the one device: slabs that hold all its replicas
/// until the wait.
using DeviceCopies = std::map<const TiledMatrix*, std::shared_ptr<Storage>>;

/// Runs a sequence of tasks, each on the owner of its anchor, with the copies that this takes.
/// A replica is dropped after its last use. When memory is short, the one whose next use is
/// furthest away goes (Belady's rule). At the end, every tile is up to date at home.
class Replicator {
 public:
  struct Machine {
    Grid grid;
    Submitter& submitter;
    Copier& copier;
    std::vector<SlotPool>& pools;
    const DeviceCopies& device_copies;
  };

  Replicator(const Machine& machine, std::span<const Task> tasks);

  /// Throws OutOfMemory, before it submits anything, if one of the tasks cannot fit.
  void run();

 private:
  struct Replica {
    int device;
    Address address;
    Slot slot;  // none in a device copy
    std::size_t next_use;
    bool dirty = false;
  };
  using Use = TileUses::Use;

  void require_room() const;
  [[nodiscard]] bool is_used_at_home(std::size_t tile, int device) const;
  [[nodiscard]] bool needs_slot(std::size_t tile, int device) const;

  bool gather_operands(int device);
  bool replicate(const Use& use, int device);
  void release_operands(int device);
  [[nodiscard]] bool worth_keeping(const Use& use, const Replica& replica) const;

  bool make_room(int device, std::size_t bytes);
  bool evict_furthest(int device, std::size_t bytes);
  void empty_device(int device);

  Replica* find(std::size_t tile, int device);
  void schedule(std::size_t tile, Replica& replica, std::size_t next_use);
  void drop(std::size_t tile, int device);
  void discard(std::size_t tile);
  void write_back(std::size_t tile, Replica& replica);
  void copy(std::size_t tile, const Address& from, const Address& to, bool homeward);

  Machine machine_;
  std::span<const Task> tasks_;
  TileUses uses_;
  std::size_t now_ = 0;
  std::vector<std::vector<Replica>> replicas_;  // by tile
  /// By device: (next use, tile) of each replica in a slot.
  std::vector<std::set<std::pair<std::size_t, std::size_t>>> evictable_;
};

}  // namespace tilesolve::detail
