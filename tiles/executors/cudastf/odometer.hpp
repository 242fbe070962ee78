#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// Counts the flops that streams have finished, by an event after every few milliseconds of work.
/// Any thread may read it.
class Odometer {
 public:
  /// After the work has been put on the stream, whose GPU must be current.
  void add(cudaStream_t stream, double flops) {
    const std::scoped_lock lock(mutex_);
    submitted_ += flops;
    Track& track = tracks_[stream];
    track.unmarked += flops;
    if (track.unmarked < flops_a_mark) return;
    track.marks.push_back({record_event(stream), std::exchange(track.unmarked, 0)});
  }

  /// When all streams are idle.
  void finish() {
    const std::scoped_lock lock(mutex_);
    completed_ = submitted_;
    tracks_.clear();
  }

  double read() {
    const std::scoped_lock lock(mutex_);
    for (auto& [stream, track] : tracks_) {
      for (; !track.marks.empty() && cudaEventQuery(track.marks.front().event.get()) == cudaSuccess;
           track.marks.pop_front()) {
        completed_ += track.marks.front().flops;
      }
    }
    return completed_;
  }

 private:
  static constexpr double flops_a_mark = 1e11;

  struct Mark {
    Event event;
    double flops;
  };
  struct Track {
    std::deque<Mark> marks;
    double unmarked = 0;
  };

  std::mutex mutex_;
  std::map<cudaStream_t, Track> tracks_;
  double submitted_ = 0;
  double completed_ = 0;
};

}  // namespace tilesolve::detail::gpu
