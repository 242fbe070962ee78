#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace tilesolve::app {

/// While it exists, and once the work has taken a while, shows a bar if `out` is a terminal.
class ProgressBar {
 public:
  /// Another thread calls `fraction_done`. Past 1, the work is being tried again.
  ProgressBar(std::string label, std::function<double()> fraction_done, std::FILE* out = stderr,
              std::chrono::milliseconds delay = std::chrono::seconds(1))
      : label_(std::move(label)), fraction_done_(std::move(fraction_done)), out_(out) {
    if (isatty(fileno(out)) == 0) return;
    thread_ = std::jthread([this, delay](const std::stop_token& stop) { animate(stop, delay); });
  }

 private:
  static constexpr int cells = 30;

  void animate(const std::stop_token& stop, std::chrono::milliseconds pause) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    int width = 0;
    while (!alarm.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
      width = std::max(width, draw());
      pause = std::chrono::milliseconds(100);
    }
    if (width > 0) std::fprintf(out_, "\r%*s\r", width, "");
    std::fflush(out_);
  }

  [[nodiscard]] int draw() const {
    // The slack is for the O(N^2) work that the expected flops leave out.
    const double done = fraction_done_();
    const double earlier_tries = std::max(std::floor(done - 0.02), 0.0);
    const double fraction = std::min(done - earlier_tries, 1.0);
    const std::string filled(static_cast<std::size_t>(fraction * cells), '#');
    const int width =
        std::fprintf(out_, "\r%s [%-*s] %3.0f%%%s", label_.c_str(), cells, filled.c_str(),
                     std::floor(100 * fraction), earlier_tries > 0 ? ", again" : "");
    std::fflush(out_);
    return width;
  }

  std::string label_;
  std::function<double()> fraction_done_;
  std::FILE* out_;
  std::jthread thread_;
};

}  // namespace tilesolve::app
