#pragma once

#include <functional>

#include "tiles/core/grid.hpp"
#include "tiles/core/task.hpp"

namespace tilesolve::detail {

/// The slab width with which a matrix will lie on the device, or 0 if its tiles will lie apart.
using SlabWidths = std::function<Index(const TiledMatrix&)>;

/// Cuts a task into the largest pieces whose operands are each one column-major array.
/// If any operand's tiles lie apart, as they do on a grid of several devices, the pieces are single
/// tiles.
void split(const Task& task, const SlabWidths& width_of, Grid grid,
           const std::function<void(const Task&)>& emit);

}  // namespace tilesolve::detail
