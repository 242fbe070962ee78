#pragma once

#include <set>
#include <vector>

#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// CUDA orders a stream after the default stream of its own GPU alone. A copy may reach a user's
/// array on another GPU, so it must follow what was on that one's default stream too.
class DefaultStreams {
 public:
  /// Call this before a flow's first job: a default stream also waits for the jobs before it.
  void mark_once(const std::vector<int>& gpus) {
    if (!marks_.empty()) return;
    for (const int gpu : std::set(gpus.begin(), gpus.end())) {
      const CurrentGpu current(gpu);
      marks_.push_back(record_event(cudaStreamLegacy));
    }
  }

  void order_before(cudaStream_t stream) {
    if (!ordered_.insert(stream).second) return;
    for (const Event& mark : marks_) {
      check(cudaStreamWaitEvent(stream, mark.get()), "waiting for a default stream");
    }
  }

 private:
  std::vector<Event> marks_;
  std::set<cudaStream_t> ordered_;
};

}  // namespace tilesolve::detail::gpu
