#pragma once

#include <atomic>
#include <functional>
#include <utility>
#include <vector>

#include "tiles/core/executor.hpp"
#include "tiles/core/task.hpp"
#include "tiles/placement/memory.hpp"

namespace tilesolve::detail {

/// The one way to the executor: turns tasks into jobs, and brings their reports back.
class Submitter {
 public:
  Submitter(Executor& executor, Memory& memory, int devices);

  void begin_flow(bool stops_at_failed_pivot);
  /// Each operand must be one array on `device`.
  void run(const Task& task, int device, const Locator& locate);
  void submit(Job& job);

  /// Finishes all jobs, and merges what they found into their tasks' reports.
  void wait();

  /// `observer` sees each job before the executor does. An empty one stops that.
  void observe(std::function<void(Job&)> observer) { observer_ = std::move(observer); }
  [[nodiscard]] bool observed() const { return static_cast<bool>(observer_); }
  [[nodiscard]] Index jobs() const { return jobs_; }

 private:
  struct Rotation {
    int queue = 0;
    Token last_result = nullptr;
  };
  struct Queues {
    Rotation urgent;
    Rotation bulk;
  };

  int choose_queue(const Job& job, bool urgent);
  Report* report_slot(Report& total);

  Executor& executor_;
  Memory& memory_;
  std::vector<Queues> queues_;
  std::function<void(Job&)> observer_;
  Index jobs_ = 0;
  bool busy_ = false;
  bool stops_at_failed_pivot_ = false;
  std::atomic<bool> has_failed_ = false;

  // Each reporting job has a slot of its own that its device can write, so none has to be awaited.
  std::vector<Memory::Allocation> report_pages_;
  std::vector<std::pair<const Report*, Report*>> slots_and_totals_;
};

}  // namespace tilesolve::detail
