#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {

int visible_gpu_count() { return 0; }

std::unique_ptr<GpuWorker> take_gpu(const std::vector<int>& chosen,
                                    const HostShare& /*host_share*/) {
  if (chosen.empty()) return nullptr;
  throw DeviceError("cannot use a GPU: StarPU, or tilesolve, was built without CUDA");
}

}  // namespace tilesolve::detail::starpu
