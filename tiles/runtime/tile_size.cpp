#include "tiles/runtime/tile_size.hpp"

#include <algorithm>
#include <bit>

#include "tiles/core/grid.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"

namespace tilesolve::detail {
namespace {

// The power of two, within bounds, that gives at least this many tiles a side.
Index size_for(Index n, Index tiles, Index least, Index most) {
  const auto size = std::bit_floor(static_cast<std::size_t>(n / tiles));
  return std::clamp(static_cast<Index>(size), least, most);
}

}  // namespace

Index choose_tile_size(Index n, ElementType type, Backend backend, Grid grid,
                       std::optional<std::size_t> device_memory) {
  Index size = 0;
  if (backend == Backend::Cpu) {
    size = size_for(n, std::clamp(2 * CpuExecutor::thread_count(), 8, 32), 128, 512);
  } else if (device_count(grid) == 1) {
    // A small matrix is bound by latency, and a single tile's kernels have the least of that.
    size = n <= 4096 ? 4096 : size_for(n, 12, 1024, 4096);
  } else {
    // From the simulator: smaller tiles are bound by submission, and larger ones balance badly.
    size = n < 8192 ? 1024 : size_for(n, 64, 2048, 4096);
  }

  // Under a budget, a device should hold enough tiles to fetch ahead and to reuse them.
  constexpr std::size_t least_slots = 32;
  const auto slots = [&] {
    return *device_memory / (static_cast<std::size_t>(size * size) * element_bytes(type));
  };
  while (device_memory && size > 32 && slots() < least_slots) size /= 2;
  return std::max(size, ceil_div(n, max_tiles_a_side));
}

Index choose_cluster_tile_size(Index n, bool on_gpus, Grid grid) {
  const Index tiles = Index{8} * std::max(grid.rows, grid.cols);
  const Index size = on_gpus ? size_for(n, tiles, 1024, 4096) : size_for(n, tiles, 128, 512);
  return std::max(size, round_up(ceil_div(n, max_tiles_a_side), 64));
}

}  // namespace tilesolve::detail
