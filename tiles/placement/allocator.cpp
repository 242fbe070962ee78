#include "tiles/placement/allocator.hpp"

#include <algorithm>
#include <span>
#include <string>

#include "tiles/core/byte_count.hpp"
#include "tiles/placement/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

[[noreturn]] void refuse_size(const Layout& layout, double bytes, std::size_t host_room) {
  throw OutOfMemory("a matrix of " + std::to_string(layout.rows) + " x " +
                    std::to_string(layout.cols) + " needs " + describe_bytes(bytes) +
                    " of memory, and the host has " + describe_bytes(host_room) + " free");
}

}  // namespace

Allocator::Allocator(Memory& memory, Submitter& submitter, std::vector<SlotPool>& pools,
                     const Subgrids& subgrids)
    : memory_(memory), submitter_(submitter), pools_(pools), subgrids_(subgrids) {}

std::shared_ptr<Storage> Allocator::allocate(const Layout& layout, int devices) {
  const double full_bytes = static_cast<double>(layout.rows) * static_cast<double>(layout.cols) *
                            static_cast<double>(element_bytes(layout.type));
  if (full_bytes > 0x1p60) {  // counting it exactly would overflow
    refuse_size(layout, full_bytes / (layout.stored == Part::Full ? 1 : 2),
                memory_.room(pinned_host));
  }
  auto storage = allocate_on_devices(layout, devices);
  if (!storage && devices < subgrids_.all()) storage = allocate_on_devices(layout, subgrids_.all());
  return storage ? storage : allocate_on_host(layout);
}

std::shared_ptr<Storage> Allocator::allocate_on_host(const Layout& layout) {
  const StoragePlan plan = StoragePlan::on_host(layout);
  const std::size_t host_room = memory_.room(pinned_host);
  for (const auto& [space, bytes] : plan.bytes()) {
    if (bytes > host_room) refuse_size(layout, static_cast<double>(bytes), host_room);
  }
  for (SlotPool& pool : pools_) {
    pool.refresh_capacity();
    pool.require_capacity(max_matrix_operands * layout.tile_bytes());
  }
  return allocate_as_planned(plan, subgrids_.devices_for(layout));
}

std::shared_ptr<Storage> Allocator::allocate_on_devices(const Layout& layout, int devices) {
  const auto plan = device_plan(layout, devices);
  return plan ? allocate_as_planned(*plan, devices) : nullptr;
}

std::shared_ptr<Storage> Allocator::allocate_column(const Layout& layout, int device) {
  const std::size_t bytes = layout.bytes({0, layout.tile_rows()}, 0);
  const bool fits = bytes + reserve_for(layout) <= pools_[device].refresh_capacity();
  auto storage =
      allocate_as_planned(StoragePlan::one_column(layout, fits ? device : pinned_host), device + 1);
  storage->fixed_device = device;
  return storage;
}

std::shared_ptr<Storage> Allocator::borrow(const Layout& layout, const Address& array) {
  const int devices = subgrids_.devices_for(layout);
  return track(borrow_storage(layout, array), array.space < devices ? devices : subgrids_.all());
}

std::optional<StoragePlan> Allocator::device_plan(const Layout& layout, int devices,
                                                  std::size_t spare) {
  const std::size_t reserve = reserve_for(layout) + spare;
  for (SlotPool& pool : std::span(pools_).first(devices)) pool.refresh_capacity();
  const auto if_it_fits = [&](StoragePlan plan) -> std::optional<StoragePlan> {
    for (const auto& [device, bytes] : plan.bytes()) {
      if (bytes + reserve > pools_[device].capacity()) return std::nullopt;
    }
    return plan;
  };
  if (!subgrids_.in_slabs(devices))
    return if_it_fits(StoragePlan::on_grid(layout, subgrids_.of(devices, layout.stored)));
  const Index wide = layout.stored == Part::Full
                         ? max_tiles
                         : ceil_div(layout.tile_cols(), tuning::slabs_per_triangle);
  if (auto plan = if_it_fits(StoragePlan::slabs(layout, wide))) return plan;
  return if_it_fits(StoragePlan::slabs(layout, 1));
}

// Each device keeps room for the replicas of one task, on whichever matrices it may be.
std::size_t Allocator::reserve_for(const Layout& layout) const {
  Layout square = layout;
  square.rows = square.cols = std::max(layout.rows, layout.cols);
  std::size_t tile_bytes =
      (layout.tile_size <= tuning::largest_assumed_tile && layout.type != ElementType::Byte
           ? square
           : layout)
          .tile_bytes();
  for (const auto& entry : matrices_) {
    if (const auto matrix = entry.lock()) tile_bytes = std::max(tile_bytes, matrix->tile_bytes());
  }
  return max_matrix_operands * tile_bytes;
}

std::shared_ptr<Storage> Allocator::allocate_as_planned(const StoragePlan& plan, int devices) {
  for (const auto& [space, bytes] : plan.bytes()) {
    if (is_device(space) && pools_[space].bytes() + bytes > pools_[space].capacity()) {
      submitter_.wait();
      pools_[space].free_all();
    }
  }
  return track(plan.allocate(memory_), devices);
}

std::shared_ptr<Storage> Allocator::track(std::shared_ptr<Storage> storage, int devices) {
  storage->devices = devices;
  std::erase_if(matrices_, [](const auto& matrix) { return matrix.expired(); });
  matrices_.push_back(storage);
  return storage;
}

}  // namespace tilesolve::detail
