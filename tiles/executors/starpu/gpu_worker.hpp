#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tiles/core/call.hpp"
#include "tiles/executors/starpu/ranks.hpp"

namespace tilesolve::detail::starpu {

/// A rank's GPU, and what our kernels need on StarPU's worker for it.
class GpuWorker {
 public:
  virtual ~GpuWorker() = default;

  [[nodiscard]] virtual int id() const = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  /// What StarPU may take for tiles, so that the GPU's other ranks and our workspaces have room.
  [[nodiscard]] virtual std::size_t budget() const = 0;

  /// Host memory that the GPU can copy to and from while it computes.
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) const = 0;
  /// As Executor's, on one device.
  [[nodiscard]] virtual bool gains_from_residues(const Layout& matrix,
                                                 bool ends_with_trtri) const = 0;
  /// Runs `work` with this GPU current, on any thread.
  virtual void while_current(const std::function<void()>& work) const = 0;
  /// On the worker's thread. The call's report is complete on return.
  virtual void run(Call call) = 0;
  /// Frees the handles that run() has made on StarPU's stream.
  virtual void leave_stream() = 0;
};

/// StarPU pins and frees host memory on any thread, which would otherwise start a context on GPU 0.
inline void on_own_gpu(const GpuWorker* gpu, const std::function<void()>& work) {
  gpu != nullptr ? gpu->while_current(work) : work();
}

/// 0 if StarPU has no CUDA.
int visible_gpu_count();

/// A host's ranks take the `chosen` GPUs in turn, or else all that they see. Null if none was
/// chosen and there is none, or if StarPU has no CUDA.
std::unique_ptr<GpuWorker> take_gpu(const std::vector<int>& chosen, const HostShare& host_share);

}  // namespace tilesolve::detail::starpu
