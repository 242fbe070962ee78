#include "tiles/placement/tile_uses.hpp"

#include <algorithm>

namespace tilesolve::detail {

int device_for(const Task& task, Grid grid) {
  const Block& anchor = task.anchor().block;
  return task.fixed_device().value_or(
      owner_of(grid, anchor.stored_rows.begin, anchor.stored_cols.begin));
}

TileUses::TileUses(std::span<const Task> tasks, Grid grid) {
  for (const Task& task : tasks) {
    devices_.push_back(device_for(task, grid));
    uses_.emplace_back();
    for (const Operand& operand : task.operands()) {
      operand.block.for_each_tile(operand.part, [&](Index i, Index j) { add_use(operand, i, j); });
    }
  }
  link_next_uses(device_count(grid));
}

void TileUses::add_use(const Operand& operand, Index i, Index j) {
  const TiledMatrix& matrix = *operand.block.matrix;
  const Part touched = i == j ? operand.part : Part::Full;
  const Part copied = matrix.borrowed ? touched : Part::Full;
  const auto [entry, is_new] = numbers_.try_emplace(&matrix.home(i, j), tiles_.size());
  const std::size_t tile = entry->second;
  if (is_new) tiles_.push_back({&matrix, i, j, copied});
  if (tiles_[tile].part != copied) tiles_[tile].part = Part::Full;

  // Only inputs can repeat within a task.
  const bool writes = operand.access != Access::Read;
  if (!writes && std::ranges::count(uses_.back(), tile, &Use::tile) > 0) return;
  uses_.back().push_back({tile, operand.access != Access::Write || touched != Part::Full, writes});
}

void TileUses::link_next_uses(int devices) {
  std::vector<std::vector<std::size_t>> upcoming(tiles_.size(),
                                                 std::vector<std::size_t>(devices, never));
  std::vector<bool> is_overwritten(tiles_.size());
  for (std::size_t task = uses_.size(); task-- > 0;) {
    for (Use& use : uses_[task]) {
      use.is_last_of_value = is_overwritten[use.tile];
      is_overwritten[use.tile] = !use.reads;
      std::vector<std::size_t>& by_device = upcoming[use.tile];
      use.next = by_device[devices_[task]];
      if (use.writes) std::ranges::fill(by_device, never);
      by_device[devices_[task]] = task;
    }
  }
}

}  // namespace tilesolve::detail
