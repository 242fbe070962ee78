#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "tiles/executors/cudastf/event.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::gpu {

/// Counts the flops that streams have finished, by an event after every few milliseconds of work.
/// Any thread may read it.
class FlopCounter {
 public:
  /// After the work has been put on the stream, whose GPU must be current.
  void add(cudaStream_t stream, double flops) {
    const std::scoped_lock lock(mutex_);
    if (tracks_.empty()) burst_ = {Clock::now(), completed_};
    submitted_ += flops;
    Track& track = tracks_[stream];
    track.unmarked += flops;
    if (track.unmarked < tuning::flops_per_event) return;
    track.marks.push_back({record_event(stream), track.unmarked});
    backlog_ += std::exchange(track.unmarked, 0);
  }

  /// When all streams are idle.
  void finish() {
    const std::scoped_lock lock(mutex_);
    completed_ = submitted_;
    backlog_ = 0;
    tracks_.clear();
  }

  double read() {
    const std::scoped_lock lock(mutex_);
    for (auto& [stream, track] : tracks_) {
      for (; !track.marks.empty() &&
             cudaEventQuery(track.marks.front().event.get()) != cudaErrorNotReady;
           track.marks.pop_front()) {
        completed_ += track.marks.front().flops;
        backlog_ -= track.marks.front().flops;
      }
    }
    return completed_;
  }

  /// At the rate so far. Some work is allowed in any case, since at first there is no rate.
  bool has_backlog_over(double seconds) {
    const auto is_over = [&] {
      const std::scoped_lock lock(mutex_);
      const std::chrono::duration<double> elapsed = Clock::now() - burst_.start;
      return backlog_ > tuning::least_backlog_flops +
                            seconds * (completed_ - burst_.completed_before) / elapsed.count();
    };
    if (!is_over()) return false;
    read();
    return is_over();
  }

 private:
  using Clock = std::chrono::steady_clock;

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
  double backlog_ = 0;  // of the marks
  // The work since the streams were last idle.
  struct {
    Clock::time_point start;
    double completed_before = 0;
  } burst_;
};

}  // namespace tilesolve::detail::gpu
