#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <vector>

#include "tiles/core/executor.hpp"
#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// Times jobs with CUDA events. The job's GPU must be current.
class JobTimer {
 public:
  void start(int gpu, cudaStream_t stream, const Job& job);
  void stop(cudaStream_t stream);
  /// Fills in the timings, once the jobs have finished.
  void read();

 private:
  // Events of different GPUs cannot be compared, so each GPU has one at a known host time.
  struct Origin {
    Event event;
    double seconds;
  };
  struct Lap {
    int gpu;
    Event start;
    Event end;
    Timing* timing;
  };

  std::map<int, Origin> origins_;
  std::vector<Lap> laps_;
};

}  // namespace tilesolve::detail::gpu
