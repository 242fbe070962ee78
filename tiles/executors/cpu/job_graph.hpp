#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "tiles/core/dependencies.hpp"
#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// Hands jobs to threads in an order that their tokens allow: the urgent first, then the earliest.
/// Jobs are numbered as they were added, and all are added before any is taken.
class JobGraph {
 public:
  void add(const Job& job);

  /// Sleeps until a job is ready, or returns nothing once all have been taken.
  std::optional<std::size_t> take() noexcept;
  /// The thread must then take again.
  void finish(std::size_t job) noexcept;

 private:
  struct Node {
    bool is_urgent;
    std::size_t unfinished_predecessors;
    std::vector<std::size_t> successors{};
  };

  void make_ready(std::size_t job);

  DependencyTracker tracker_;
  std::vector<Node> nodes_;
  // A heap of (is not urgent, number), with room for every job, so that no thread allocates.
  std::vector<std::pair<bool, std::size_t>> ready_;
  std::size_t taken_ = 0;
  std::mutex mutex_;
  std::condition_variable has_changed_;
};

}  // namespace tilesolve::detail
