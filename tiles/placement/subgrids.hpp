#pragma once

#include <algorithm>

#include "tiles/core/executor.hpp"
#include "tiles/core/grid.hpp"

namespace tilesolve::detail {

/// A context's grid, and the smaller ones on its first devices that small matrices may keep to.
class Subgrids {
 public:
  Subgrids(const Executor& executor, Grid whole, bool may_use_fewer)
      : executor_(executor), whole_(whole), may_use_fewer_(may_use_fewer) {}

  [[nodiscard]] int all() const { return device_count(whole_); }

  /// For a matrix whose longer side is `n`.
  [[nodiscard]] int devices_for(Index n) const {
    return may_use_fewer_ ? std::min(all(), executor_.most_useful_devices(n)) : all();
  }
  [[nodiscard]] int devices_for(const Layout& layout) const {
    return devices_for(std::max(layout.rows, layout.cols));
  }

  [[nodiscard]] Grid of(int devices) const {
    return devices == all() ? whole_ : default_gpu_grid(devices);
  }
  /// Whether matrices on so many devices lie in slabs, and calls span tiles.
  [[nodiscard]] bool in_slabs(int devices) const {
    return devices == 1 && executor_.prefers_large_calls();
  }

 private:
  const Executor& executor_;
  Grid whole_;
  bool may_use_fewer_;
};

}  // namespace tilesolve::detail
