#pragma once

#include <algorithm>

#include "tiles/core/executor.hpp"
#include "tiles/core/grid.hpp"

namespace tilesolve::detail {

/// What the user has left open about a context's grid.
enum class GridFreedom {
  None,
  /// A lower triangle may have the grid turned, with its longer side down.
  Shape,
  /// A small matrix may also keep to the first devices.
  ShapeAndSize,
};

/// A context's grid, and those that its matrices take instead.
class Subgrids {
 public:
  Subgrids(const Executor& executor, Grid whole, GridFreedom freedom)
      : executor_(executor), whole_(whole), freedom_(freedom) {}

  [[nodiscard]] int all() const { return device_count(whole_); }

  /// For a matrix whose longer side is `n`.
  [[nodiscard]] int devices_for(Index n) const {
    return freedom_ == GridFreedom::ShapeAndSize ? std::min(all(), executor_.most_useful_devices(n))
                                                 : all();
  }
  [[nodiscard]] int devices_for(const Layout& layout) const {
    return devices_for(std::max(layout.rows, layout.cols));
  }

  /// A tall grid shares out a lower triangle's steps more evenly, and a wide one moves less in LU.
  [[nodiscard]] Grid of(int devices, Part stored) const {
    if (freedom_ == GridFreedom::None) return whole_;
    const Grid wide = squarest_grid(devices);
    return stored == Part::Lower ? Grid{wide.cols, wide.rows} : wide;
  }
  /// Whether matrices on so many devices lie in slabs, and calls span tiles.
  [[nodiscard]] bool in_slabs(int devices) const {
    return devices == 1 && executor_.prefers_large_calls();
  }

 private:
  const Executor& executor_;
  Grid whole_;
  GridFreedom freedom_;
};

}  // namespace tilesolve::detail
