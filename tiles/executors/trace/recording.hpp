#pragma once

#include <cstddef>
#include <deque>
#include <iosfwd>
#include <string>
#include <vector>

#include "tiles/core/dependencies.hpp"
#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// The jobs of a run, with their dependencies and times.
class Recording {
 public:
  struct Entry {
    std::string label;
    const char* stage;
    bool is_copy;
    int device;
    std::vector<std::size_t> predecessors;
    Timing timing{};
  };

  /// Also asks the executor to time the job, so the recording must outlive the next wait.
  void add(Job& job);

  void write_graph(std::ostream& out) const;
  /// Workers are queues on a GPU, and threads on the CPU.
  void write_timeline(std::ostream& out, bool workers_are_queues) const;

 private:
  std::deque<Entry> entries_;
  DependencyTracker tracker_;
};

}  // namespace tilesolve::detail
