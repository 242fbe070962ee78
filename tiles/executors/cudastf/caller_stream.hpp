#pragma once

#include <map>
#include <optional>
#include <utility>

#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// Makes each flow behave as if it ran on a stream of the user's.
class CallerStream {
 public:
  /// The legacy default stream needs nothing from here, since our streams are blocking ones.
  void set(cudaStream_t stream) {
    if (stream == cudaStreamLegacy) stream = nullptr;
    if (stream != nullptr) check(cudaStreamGetDevice(stream, &gpu_), "locating the stream");
    stream_ = stream;
  }

  /// Before each job on a stream of ours.
  void fork(int gpu, cudaStream_t ours) {
    if (stream_ == nullptr || forked_.contains(ours)) return;
    if (!start_) {
      const CurrentGpu current(gpu_);
      start_ = record_event(stream_);
    }
    check(cudaStreamWaitEvent(ours, start_->get()), "waiting for the caller's stream");
    forked_[ours] = gpu;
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
  void forget() { forked_.clear(); }

 private:
  cudaStream_t stream_ = nullptr;
  int gpu_ = 0;
  std::optional<Event> start_;
  std::map<cudaStream_t, int> forked_;
};

}  // namespace tilesolve::detail::gpu
