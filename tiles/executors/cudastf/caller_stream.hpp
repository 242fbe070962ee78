#pragma once

#include <map>
#include <optional>
#include <utility>

#include "kernels/cuda/current_gpu.hpp"
#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// A stream of the user's. It makes a flow behave as if it ran there.
class CallerStream {
 public:
  CallerStream(int gpu, cudaStream_t stream) : gpu_(gpu), stream_(stream) {}

  /// Before a flow's first job, since a default stream would also wait for that job.
  void mark_once() {
    if (start_) return;
    const CurrentGpu current(gpu_);
    start_ = record_event(stream_);
  }

  /// Before a job on a stream of ours.
  void fork(int gpu, cudaStream_t ours) {
    if (!forked_.emplace(ours, gpu).second) return;
    check(cudaStreamWaitEvent(ours, start_->get()), "waiting for the caller's stream");
  }

  /// After the flow's last job.
  void join() {
    start_.reset();
    for (const auto& [ours, gpu] : std::exchange(forked_, {})) {
      const CurrentGpu on_ours(gpu);
      const Event end = record_event(ours);
      const CurrentGpu on_theirs(gpu_);
      check(cudaStreamWaitEvent(stream_, end.get()), "ordering the caller's stream");
    }
  }

  /// In place of join(), when the host is about to wait for the jobs.
  void forget() {
    start_.reset();
    forked_.clear();
  }

 private:
  int gpu_;
  cudaStream_t stream_;
  std::optional<Event> start_;
  std::map<cudaStream_t, int> forked_;
};

}  // namespace tilesolve::detail::gpu
