#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

/// Asks the user's function, now and then, whether to stop.
class Interrupt {
 public:
  Interrupt() = default;
  explicit Interrupt(std::function<bool()> should_stop) : should_stop_(std::move(should_stop)) {}

  [[nodiscard]] bool is_armed() const { return static_cast<bool>(should_stop_); }

  bool is_requested() noexcept {
    if (!is_armed() || Clock::now() < next_poll_) return false;
    next_poll_ = Clock::now() + std::chrono::milliseconds(50);
    try {
      return should_stop_();
    } catch (...) {
      return true;
    }
  }

  [[noreturn]] static void raise() { throw Interrupted("the call was interrupted"); }

 private:
  using Clock = std::chrono::steady_clock;

  std::function<bool()> should_stop_;
  Clock::time_point next_poll_;
};

}  // namespace tilesolve::detail
