#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tiles/placement/slot_pool.hpp"
#include "tiles/placement/storage.hpp"
#include "tiles/placement/subgrids.hpp"
#include "tiles/placement/submitter.hpp"

namespace tilesolve::detail {

/// Decides where matrices live: on the devices if they fit there, else on the host.
class Allocator {
 public:
  Allocator(Memory& memory, Submitter& submitter, std::vector<SlotPool>& pools,
            const Subgrids& subgrids);

  /// On so many devices if it fits them, else on all, else on the host. Throws OutOfMemory, with
  /// what would be needed, before it takes any memory.
  std::shared_ptr<Storage> allocate(const Layout& layout, int devices);
  /// Null if the matrix does not fit so many devices.
  std::shared_ptr<Storage> allocate_on_devices(const Layout& layout, int devices);
  /// Throws as allocate() does.
  std::shared_ptr<Storage> allocate_on_host(const Layout& layout);
  /// Room for one tile column at a time, fixed to `device`. If that lacks the room, it is in pinned
  /// memory, on which the device works across the bus.
  std::shared_ptr<Storage> allocate_column(const Layout& layout, int device);
  std::shared_ptr<Storage> borrow(const Layout& layout, const Address& array);

  /// Whether allocate_on_devices() would succeed, and leave `spare` bytes on each device.
  [[nodiscard]] bool fits_devices(const Layout& layout, int devices, std::size_t spare) {
    return device_plan(layout, devices, spare).has_value();
  }

 private:
  [[nodiscard]] std::optional<StoragePlan> device_plan(const Layout& layout, int devices,
                                                       std::size_t spare = 0);
  [[nodiscard]] std::size_t reserve_for(const Layout& layout) const;
  std::shared_ptr<Storage> allocate_as_planned(const StoragePlan& plan, int devices);
  std::shared_ptr<Storage> track(std::shared_ptr<Storage> storage, int devices);

  Memory& memory_;
  Submitter& submitter_;
  std::vector<SlotPool>& pools_;
  const Subgrids& subgrids_;
  std::vector<std::weak_ptr<Storage>> matrices_;
};

}  // namespace tilesolve::detail
