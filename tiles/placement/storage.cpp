#include "tiles/placement/storage.hpp"

#include <algorithm>

#include "tiles/core/block.hpp"
#include "tiles/placement/tuning.hpp"

namespace tilesolve::detail {
namespace {

std::shared_ptr<Storage> storage_without_homes(const Layout& layout, Index slab_width) {
  auto storage = std::make_shared<Storage>();
  static_cast<Layout&>(*storage) = layout;
  storage->slab_width = slab_width;
  storage->homes.resize(layout.tile_rows() * layout.tile_cols());
  return storage;
}

// Gives a rectangle of tiles their homes in the column-major array that begins at `corner`.
void assign_homes(Storage& storage, Range rows, Range cols, const Address& corner) {
  const View array = storage.view(rows, cols, corner);
  Block{storage}(rows, cols).for_each_tile(Part::Full, [&](Index i, Index j) {
    const View tile = array.block((i - rows.begin) * storage.tile_size,
                                  (j - cols.begin) * storage.tile_size, 0, 0);
    storage.homes[storage.tile_number(i, j)] = {tile.data, corner.ld, corner.space};
  });
}

}  // namespace

StoragePlan::StoragePlan(const Layout& layout, Index slab_width)
    : layout_(layout), slab_width_(slab_width) {}

StoragePlan StoragePlan::slabs(const Layout& layout, Index slab_width) {
  StoragePlan plan(layout, slab_width);
  for (Index j = 0; j < layout.tile_cols(); j += slab_width) {
    const Range cols(j, std::min(j + slab_width, layout.tile_cols()));
    const Range rows(layout.stored == Part::Lower ? cols.begin : 0,
                     layout.stored == Part::Upper ? cols.end : layout.tile_rows());
    if (rows.size() > 0) plan.add(rows, cols, 0);
  }
  return plan;
}

StoragePlan StoragePlan::on_grid(const Layout& layout, Grid grid) {
  StoragePlan plan(layout, 0);
  for (Index j = 0; j < layout.tile_cols(); ++j) {
    for (Index i = 0; i < layout.tile_rows(); ++i) {
      if (contains(layout.stored, i, j)) plan.add(i, j, owner_of(grid, i, j));
    }
  }
  return plan;
}

StoragePlan StoragePlan::on_host(const Layout& layout) {
  StoragePlan plan(layout, 0);
  for (const Slab& tile : on_grid(layout, {}).slabs_) plan.add(tile.rows, tile.cols, pinned_host);
  return plan;
}

StoragePlan StoragePlan::one_column(const Layout& layout, Space space) {
  StoragePlan plan(layout, 1);
  const Range rows(0, layout.tile_rows());
  plan.add(rows, 0, space);
  for (Index j = 1; j < layout.tile_cols(); ++j) plan.slabs_.push_back({rows, j, space, 0});
  return plan;
}

void StoragePlan::add(Range rows, Range cols, Space space) {
  std::size_t& total = bytes_[space];
  slabs_.push_back({rows, cols, space, total});
  total += round_up(static_cast<Index>(layout_.bytes(rows, cols)), tuning::column_alignment);
}

std::shared_ptr<Storage> StoragePlan::allocate(Memory& memory) const {
  auto storage = storage_without_homes(layout_, slab_width_);
  std::map<Space, std::byte*> bases;
  for (const auto& [space, bytes] : bytes_) {
    bases[space] = storage->allocations.emplace_back(memory.allocate(space, bytes)).get();
  }
  for (const auto& [rows, cols, space, offset] : slabs_) {
    const Index ld = leading_dimension(layout_.height(rows));
    assign_homes(*storage, rows, cols, {bases[space] + offset, ld, space});
  }
  return storage;
}

std::shared_ptr<Storage> borrow_storage(const Layout& layout, const Address& array) {
  auto storage = storage_without_homes(layout, max_tiles);
  storage->borrowed = true;
  assign_homes(*storage, {0, layout.tile_rows()}, {0, layout.tile_cols()}, array);
  return storage;
}

}  // namespace tilesolve::detail
