#pragma once

#include <atomic>
#include <deque>

#include "tiles/core/executor.hpp"
#include "tiles/executors/cudastf/event.hpp"

namespace tilesolve::detail::gpu {

/// Follows the jobs that can stop their flow, by an event after each, and sets Job::has_failed.
class PivotWatch {
 public:
  /// After any job has been put on the stream, whose GPU must be current.
  void add(cudaStream_t stream, const Job& job) {
    submitted_ += flops_of(job.call);
    if (!job.can_stop_flow()) return;
    pending_.push_back(
        {record_event(stream), job.call.operation.report, job.has_failed, submitted_});
  }

  /// Whether more than so many flops have been submitted after a potrf that has not finished.
  bool has_lead_over(double flops) {
    for (; !pending_.empty() && submitted_ - pending_.front().submitted > flops; judge_first()) {
      if (cudaEventQuery(pending_.front().event.get()) == cudaErrorNotReady) return true;
    }
    return false;
  }

  /// When all streams are idle.
  void finish() {
    while (!pending_.empty()) judge_first();
  }

 private:
  struct Potrf {
    Event event;
    const Report* report;
    std::atomic<bool>* has_failed;
    double submitted;
  };

  void judge_first() {
    if (pending_.front().report->has_bad_row()) *pending_.front().has_failed = true;
    pending_.pop_front();
  }

  std::deque<Potrf> pending_;
  double submitted_ = 0;
};

}  // namespace tilesolve::detail::gpu
