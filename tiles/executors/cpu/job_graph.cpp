#include "tiles/executors/cpu/job_graph.hpp"

#include <algorithm>
#include <functional>

namespace tilesolve::detail {

void JobGraph::add(const Job& job) {
  const std::size_t number = nodes_.size();
  const std::vector<std::size_t> predecessors = tracker_.add(job.reads, job.writes);
  nodes_.push_back({queues::is_urgent(job.queue), predecessors.size()});
  for (const std::size_t before : predecessors) nodes_[before].successors.push_back(number);
  ready_.reserve(nodes_.capacity());
  if (predecessors.empty()) make_ready(number);
}

std::optional<std::size_t> JobGraph::take() noexcept {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return !ready_.empty() || taken_ == nodes_.size(); });
  if (ready_.empty()) return std::nullopt;
  std::ranges::pop_heap(ready_, std::greater());
  const std::size_t job = ready_.back().second;
  ready_.pop_back();
  // Each thread wakes the next, so none wakes to find that its job has gone to the one that freed
  // it.
  if (!ready_.empty()) has_changed_.notify_one();
  if (++taken_ == nodes_.size()) has_changed_.notify_all();
  return job;
}

void JobGraph::finish(std::size_t job) noexcept {
  const std::scoped_lock lock(mutex_);
  for (const std::size_t after : nodes_[job].successors) {
    if (--nodes_[after].unfinished_predecessors == 0) make_ready(after);
  }
}

void JobGraph::make_ready(std::size_t job) {
  ready_.emplace_back(!nodes_[job].is_urgent, job);
  std::ranges::push_heap(ready_, std::greater());
}

}  // namespace tilesolve::detail
