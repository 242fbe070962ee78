#include "tiles/executors/cudastf/residue_costs.hpp"

#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/core/executor.hpp"
#include "tiles/executors/thresholds.hpp"

namespace tilesolve::detail::gpu {

bool gains_from_residues(int gpu, const Layout& matrix, bool ends_with_trtri) {
  const CurrentGpu current(gpu);
  const bool is_fused = residues::device::fastest_route() == residues::device::Route::Fused;
  const auto& thresholds = !has_fast_fp64(gpu) ? tuning::residues_with_slow_fp64
                           : is_fused          ? tuning::residues_on_hopper
                                               : tuning::residues_with_fast_fp64;
  return reaches(thresholds, matrix, ends_with_trtri);
}

std::size_t residue_workspace_bytes(int gpu, const Layout& matrix, int extra_moduli) {
  const CurrentGpu current(gpu);
  return (queues::urgent_count + queues::bulk_count) *
         residues::device::workspace_bytes(
             residues::device::fastest_route(),
             residues::format_for(to_precision(matrix.type), extra_moduli, 0), matrix.rows,
             matrix.cols);
}

}  // namespace tilesolve::detail::gpu
