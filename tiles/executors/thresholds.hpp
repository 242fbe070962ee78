#pragma once

#include <algorithm>
#include <bit>

#include "tiles/core/tiled_matrix.hpp"
#include "tiles/executors/tuning.hpp"

// From which sizes on residues, and more GPUs, gain. Executor's members say what for.

namespace tilesolve::detail {

inline bool reaches(const tuning::ResidueThresholds& thresholds, const Layout& matrix,
                    bool ends_with_trtri) {
  const tuning::ResidueThreshold least =
      thresholds.at(static_cast<std::size_t>(to_precision(matrix.type)));
  return matrix.rows >= least.order &&
         matrix.tile_size >= (ends_with_trtri ? least.tile_size_for_trtri : least.tile_size);
}

/// Fast ones are NVLink's, or within one GPU. Slow ones are PCIe's, or a network's.
enum class Links { Fast, Slow };

constexpr const tuning::LinkThresholds& thresholds_of(Links links) {
  return links == Links::Fast ? tuning::with_fast_links : tuning::with_slow_links;
}

/// Past the simulated counts, each doubling needs twice the order.
constexpr int most_useful_devices(Links links, Index n) {
  const auto& orders = thresholds_of(links).orders_for_2_4_and_8;
  if (n < orders.back()) return 1 << (std::ranges::upper_bound(orders, n) - orders.begin());
  return 8 * static_cast<int>(std::bit_floor(static_cast<std::size_t>(n / orders.back())));
}

inline bool links_can_carry_residues(Links links, const Layout& matrix, int devices) {
  return devices == 1 || (matrix.tile_size >= tuning::least_grid_tile_for_residues &&
                          matrix.rows >= devices * thresholds_of(links).rows_a_gpu_for_residues);
}

}  // namespace tilesolve::detail
