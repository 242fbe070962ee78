#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

#include "tiles/executors/tuning.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::detail::starpu {

/// Holds submission back, since StarPU finds room for a remote tile as soon as a task asks for it.
/// It waits only for tasks that are earlier in every rank's order, so ranks cannot block each
/// other.
///
/// A copy of another rank's tile is dropped when its last task or send has been submitted, and
/// freed when that has ended. In between, it lags.
class Throttle {
 public:
  explicit Throttle(std::size_t most_lag_bytes) : most_lag_(most_lag_bytes) {}

  /// Waits until the copies of the step before the last have been freed.
  void begin_step() {
    std::unique_lock lock(mutex_);
    const int next = 1 - parity_;
    wait(lock, [this, next] { return lag_[next] == 0; });
    parity_ = next;
  }
  /// Copies of at most two steps lag, so this tells those steps apart.
  [[nodiscard]] int step_parity() const { return parity_; }

  /// Waits until neither too many bytes lag nor too many tasks are pending.
  void admit_task(bool uses_panel_buffer) {
    std::unique_lock lock(mutex_);
    wait(lock, [this] { return lag_[0] + lag_[1] <= most_lag_; });
    if (uses_panel_buffer)
      wait(lock, [this] { return lag_[parity_] <= tuning::lag_beside_panel(most_lag_); });
    if (tasks_ >= tuning::most_starpu_tasks)
      wait(lock, [this] { return tasks_ < tuning::resume_starpu_tasks; });
    ++tasks_;
  }
  void finish_task() {
    change([this] { --tasks_; });
  }

  void receive(std::size_t bytes) {
    change([&] { peak_ = std::max(peak_, held_ += bytes); });
  }
  void drop(std::size_t bytes) {
    change([&] { lag_[parity_] += bytes; });
  }
  void free(std::size_t bytes, int parity_at_drop) {
    change([&] {
      lag_[parity_at_drop] -= bytes;
      held_ -= bytes;
    });
  }

  [[nodiscard]] std::size_t peak_bytes() const { return peak_; }

 private:
  void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& condition) {
    awaited_ = &condition;
    changed_.wait(lock, std::cref(condition));
    awaited_ = nullptr;
  }

  // To wake the submitting thread in vain would take a core from a worker.
  template <class Change>
  void change(Change apply) {
    const std::scoped_lock lock(mutex_);
    apply();
    if (awaited_ != nullptr && (*awaited_)()) changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<bool()>* awaited_ = nullptr;
  std::size_t most_lag_;
  int parity_ = 0;
  Index tasks_ = 0;
  std::size_t held_ = 0;
  std::array<std::size_t, 2> lag_{};
  std::size_t peak_ = 0;
};

}  // namespace tilesolve::detail::starpu
