#pragma once

#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tiles/executors/starpu/ranks.hpp"

namespace tilesolve::detail::starpu {

/// While it exists, it sees StarPU's allocations for tiles. StarPU tries a failed one again for
/// ever, and has no way to give up a task. So when they keep failing, and no task ends that might
/// free some memory, this ends the job with a message. A process has at most one.
class MemoryWatch {
 public:
  MemoryWatch(const Ranks& ranks, const GpuWorker* gpu);
  ~MemoryWatch();
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;

  static void note_progress();
};

}  // namespace tilesolve::detail::starpu
