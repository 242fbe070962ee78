#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "tiles/core/token.hpp"

namespace tilesolve::detail {

/// Derives the edges of a task graph from what its tasks read and write, in program order.
class DependencyTracker {
 public:
  /// Adds the next task, and returns the numbers of the earlier ones that it waits for, ascending.
  std::vector<std::size_t> add(std::span<const Token> reads, std::span<const Token> writes) {
    const std::size_t task = count_++;
    std::vector<std::size_t> predecessors;
    for (const Token token : reads) {
      Users& users = users_[token];
      if (users.writer) predecessors.push_back(*users.writer);
      users.readers.push_back(task);
    }
    for (const Token token : writes) {
      Users& users = users_[token];
      if (users.writer && users.readers.empty()) predecessors.push_back(*users.writer);
      predecessors.insert(predecessors.end(), users.readers.begin(), users.readers.end());
      users.writer = task;
      users.readers.clear();
    }
    std::erase(predecessors, task);
    std::ranges::sort(predecessors);
    predecessors.erase(std::unique(predecessors.begin(), predecessors.end()), predecessors.end());
    return predecessors;
  }

 private:
  struct Users {
    std::optional<std::size_t> writer;
    std::vector<std::size_t> readers;  // since the writer
  };

  std::unordered_map<Token, Users> users_;
  std::size_t count_ = 0;
};

}  // namespace tilesolve::detail
