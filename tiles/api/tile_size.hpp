#pragma once

#include <cstddef>
#include <optional>

#include "tilesolve/context.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::detail {

/// The default tile size for a matrix whose longer side is `n`.
Index choose_tile_size(Index n, Precision precision, Backend backend, Grid grid,
                       std::optional<std::size_t> device_memory);

}  // namespace tilesolve::detail
