#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "tiles/executors/tuning.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::detail::starpu {

/// Holds submission back, since StarPU finds room for a remote tile as soon as a task asks for it.
/// It waits only for tasks that are earlier in every rank's order, so ranks cannot block each
/// other.
class Throttle {
 public:
  /// `lag_bytes` bounds the copies that have been flushed, but that tasks are still to read.
  explicit Throttle(std::size_t lag_bytes) : lag_bytes_(lag_bytes) {}

  void admit_task() {
    std::unique_lock lock(mutex_);
    if (tasks_ >= tuning::most_starpu_tasks || flushed_ > lag_bytes_)
      changed_.wait(lock, [this] { return has_room(); });
    ++tasks_;
  }
  void finish_task() {
    change([this] { --tasks_; });
  }

  // The life of a copy of another rank's tile.
  void receive(std::size_t bytes) {
    change([&] { peak_ = std::max(peak_, held_ += bytes); });
  }
  void flush(std::size_t bytes) {
    change([&] { flushed_ += bytes; });
  }
  void free(std::size_t bytes) {
    change([&] {
      flushed_ -= bytes;
      held_ -= bytes;
    });
  }

  [[nodiscard]] std::size_t peak_bytes() const { return peak_; }

 private:
  [[nodiscard]] bool has_room() const {
    return tasks_ < tuning::resume_starpu_tasks && flushed_ <= lag_bytes_;
  }

  template <class Change>
  void change(Change apply) {
    const std::scoped_lock lock(mutex_);
    apply();
    if (has_room()) changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t lag_bytes_;
  Index tasks_ = 0;
  std::size_t held_ = 0;
  std::size_t flushed_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace tilesolve::detail::starpu
