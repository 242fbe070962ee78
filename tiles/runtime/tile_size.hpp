#pragma once

#include <cstddef>
#include <optional>

#include "tiles/core/element_type.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::detail {

/// The default tile size for a matrix whose longer side is `n`.
Index choose_tile_size(Index n, ElementType type, Backend backend, Grid grid,
                       std::optional<std::size_t> device_memory);

/// The same on every rank, whatever its cores and memory.
Index choose_cluster_tile_size(Index n, bool on_gpus, Grid grid);

}  // namespace tilesolve::detail
