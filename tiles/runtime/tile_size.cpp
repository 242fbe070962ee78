#include "tiles/runtime/tile_size.hpp"

#include <algorithm>
#include <bit>

#include "tiles/core/grid.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"
#include "tiles/runtime/tuning.hpp"

namespace tilesolve::detail {
namespace {

Index size_for(Index n, tuning::TileSizeRule rule) {
  const auto size = std::bit_floor(static_cast<std::size_t>(n / rule.tiles));
  return std::clamp(static_cast<Index>(size), rule.least, rule.most);
}

}  // namespace

Index choose_tile_size(Index n, ElementType type, Backend backend, Grid grid,
                       std::optional<std::size_t> device_memory) {
  Index size = 0;
  if (backend == Backend::Cpu) {
    size = size_for(n, tuning::on_cpu(CpuExecutor::thread_count()));
  } else if (device_count(grid) == 1) {
    size = n <= tuning::largest_single_tile ? tuning::largest_single_tile
                                            : size_for(n, tuning::on_one_gpu);
  } else {
    size = tuning::on_gpu_grid(n);
  }

  const auto slots = [&] {
    return *device_memory / (static_cast<std::size_t>(size * size) * element_bytes(type));
  };
  while (device_memory && size > tuning::least_tile_size && slots() < tuning::least_slots)
    size = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(size - 1)));
  return std::max(size, ceil_div(n, max_tiles_a_side));
}

Index choose_cluster_tile_size(Index n, bool on_gpus, Grid grid) {
  const Index size = size_for(n, tuning::on_cluster(std::max(grid.rows, grid.cols), on_gpus));
  return std::max(size, round_up(ceil_div(n, max_tiles_a_side), tuning::cluster_tile_multiple));
}

}  // namespace tilesolve::detail
