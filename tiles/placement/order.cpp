#include "tiles/placement/order.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "tiles/core/dependencies.hpp"

namespace tilesolve::detail {
namespace {

using SortKey = std::array<Index, 5>;

std::vector<std::vector<std::size_t>> predecessors_of(const std::vector<Task>& tasks) {
  DependencyTracker tracker;
  std::vector<std::vector<std::size_t>> predecessors;
  predecessors.reserve(tasks.size());
  for (const Task& task : tasks) {
    std::vector<Token> reads;
    std::vector<Token> writes;
    for (const Operand& operand : task.operands()) {
      operand.block.for_each_tile(operand.part, [&](Index i, Index j) {
        const Token tile = operand.block.matrix->home(i, j).data;
        (operand.access == Access::Read ? reads : writes).push_back(tile);
      });
    }
    predecessors.push_back(tracker.add(reads, writes));
  }
  return predecessors;
}

// Sorts the tasks by key, but puts before each whatever it depends on.
template <class KeyOf>
std::vector<Task> sorted_by(const std::vector<Task>& tasks, KeyOf key_of) {
  std::vector<SortKey> keys(tasks.size());
  std::ranges::transform(tasks, keys.begin(), key_of);
  std::vector<std::size_t> wanted(tasks.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  std::ranges::stable_sort(wanted, {}, [&](std::size_t task) { return keys[task]; });

  const auto predecessors = predecessors_of(tasks);
  std::vector<bool> taken(tasks.size());
  std::vector<Task> ordered;
  ordered.reserve(tasks.size());
  for (const std::size_t goal : wanted) {
    if (taken[goal]) continue;
    taken[goal] = true;
    std::vector<std::size_t> needed{goal};
    for (std::size_t visited = 0; visited < needed.size(); ++visited) {
      for (const std::size_t task : predecessors[needed[visited]]) {
        if (!taken[task]) needed.push_back(task);
        taken[task] = true;
      }
    }
    std::ranges::sort(needed);
    for (const std::size_t task : needed) {
      ordered.push_back(tasks[task]);
      if (tasks[goal].is_urgent()) ordered.back().urgency = Urgency::Urgent;
    }
  }
  return ordered;
}

}  // namespace

std::vector<Task> with_look_ahead(const std::vector<Task>& tasks, Index steps) {
  return sorted_by(tasks, [&](const Task& task) {
    return SortKey{task.stage_number, task.step - (task.is_urgent() ? steps : 0),
                   task.is_urgent() ? 0 : 1};
  });
}

std::vector<Task> in_windows(const std::vector<Task>& tasks, Index steps) {
  std::map<int, Index> stage_steps;
  for (const Task& task : tasks) stage_steps[task.stage_number] = task.step + 1;
  return sorted_by(tasks, [&](const Task& task) {
    // Windows are of equal length, since a short first or last one would have too little work to
    // overlap the matrix's upload or download.
    const Index total = stage_steps[task.stage_number];
    const Index window = task.step * ceil_div(total, steps) / total;
    if (task.is_urgent()) return SortKey{task.stage_number, window, 0};
    const Block& result = task.last().block;
    return SortKey{task.stage_number, window, 1, result.stored_cols.begin,
                   result.stored_rows.begin};
  });
}

}  // namespace tilesolve::detail
