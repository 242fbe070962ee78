#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tiles/core/grid.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/placement/memory.hpp"

namespace tilesolve::detail {

/// A tiled matrix, and the memory behind it if that is ours.
struct Storage : TiledMatrix {
  std::vector<Memory::Allocation> allocations{};
};

/// Where each stored tile of a matrix would lie, before any memory is taken.
class StoragePlan {
 public:
  /// On device 0, with `slab_width` tile columns in each array, so that calls can span tiles.
  static StoragePlan slabs(const Layout& layout, Index slab_width);
  /// Each tile by itself, on its owner.
  static StoragePlan on_grid(const Layout& layout, Grid grid);
  /// Each tile by itself, in pinned host memory.
  static StoragePlan on_host(const Layout& layout);
  /// One array with room for a tile column, which all the columns share.
  static StoragePlan one_column(const Layout& layout, Space space);

  [[nodiscard]] const std::map<Space, std::size_t>& bytes() const { return bytes_; }
  [[nodiscard]] std::shared_ptr<Storage> allocate(Memory& memory) const;

 private:
  struct Slab {
    Range rows;
    Range cols;
    Space space;
    std::size_t offset;
  };

  StoragePlan(const Layout& layout, Index slab_width);
  void add(Range rows, Range cols, Space space);

  Layout layout_;
  Index slab_width_;
  std::vector<Slab> slabs_;
  std::map<Space, std::size_t> bytes_;
};

/// The tiles of a user's column-major array.
std::shared_ptr<Storage> borrow_storage(const Layout& layout, const Address& array);

}  // namespace tilesolve::detail
