#pragma once

#include <functional>
#include <initializer_list>
#include <span>

#include "tiles/core/flow.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

struct Argument {
  const Matrix& matrix;
  /// What the routine touches of it.
  Part part = Part::Full;
};

/// What a routine needs or gains from, beyond one tile size.
struct Needs {
  /// Real data too must be all row-major or all column-major, as complex data always must.
  bool one_order = false;
  /// It gains from tiles of up to this size, where they can be had without a copy.
  Index tile_size = 0;
};

/// Runs the tasks that `emit` makes of several matrices, of which the last is the result. Where
/// their orders may not differ, those unlike the largest are copied.
void run_routine(std::initializer_list<Argument> arguments, Needs needs,
                 const std::function<void(Flow&, std::span<const Block>)>& emit);

/// For a solve with B on that side.
Needs needs_of_solve(Side side, const Matrix& b);

}  // namespace tilesolve::detail
