#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "tiles/core/grid.hpp"
#include "tiles/core/task.hpp"

namespace tilesolve::detail {

/// Where a task runs: with an operand that is fixed to a device, or else on its anchor's owner.
int device_for(const Task& task, Grid grid);

/// Which tiles each task of a sequence uses, and when its device will want them next.
class TileUses {
 public:
  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  struct Tile {
    const TiledMatrix* matrix;
    Index row;
    Index col;
    /// What may be copied of it.
    Part part;

    [[nodiscard]] const Address& home() const { return matrix->home(row, col); }
  };

  struct Use {
    std::size_t tile;
    bool reads;
    bool writes;
    /// The next task on this device that needs the tile, unless another device changes it first.
    std::size_t next = never;
    /// The tile will be overwritten before anything reads it again.
    bool is_last_of_value = false;
  };

  TileUses(std::span<const Task> tasks, Grid grid);

  [[nodiscard]] const std::vector<Tile>& tiles() const { return tiles_; }
  [[nodiscard]] std::size_t number_of(const TiledMatrix& matrix, Index i, Index j) const {
    return numbers_.at(&matrix.home(i, j));
  }
  [[nodiscard]] const std::vector<Use>& of_task(std::size_t task) const { return uses_[task]; }
  [[nodiscard]] int device_of(std::size_t task) const { return devices_[task]; }

 private:
  void add_use(const Operand& operand, Index i, Index j);
  void link_next_uses(int devices);

  std::vector<Tile> tiles_;
  std::unordered_map<const Address*, std::size_t> numbers_;
  std::vector<std::vector<Use>> uses_;
  std::vector<int> devices_;
};

}  // namespace tilesolve::detail
