#include "tiles/rewrite/rewrite.hpp"

#include <algorithm>
#include <utility>

#include "tiles/core/flow.hpp"

namespace tilesolve::detail {
namespace {

// A copy with the stage, step and urgency of `task`.
Task copy_for(Task task, const Block& source, const Block& target) {
  Flow flow;
  flow.geadd(Part::Full, source, 0, target);
  const Task copy = std::move(flow).tasks().front();
  task.operation = copy.operation;
  task.operand_array = copy.operand_array;
  task.operand_count = copy.operand_count;
  return task;
}

// It has the indices under which the panel is seen, so the kernel's row numbers hold for both.
Block buffer_for(const Task& task, TemporaryAllocator& allocator) {
  const Block& panel = task.last().block;
  Layout layout = *panel.matrix;
  if (panel.transposed) std::swap(layout.rows, layout.cols);
  const Block whole(allocator.panel_buffer(task, layout));
  return panel.transposed ? whole(panel.stored_cols, panel.stored_rows)
                          : whole(panel.stored_rows, panel.stored_cols);
}

}  // namespace

std::vector<Task> rewrite(std::vector<Task> tasks, TemporaryAllocator& allocator) {
  const auto needs_buffer = [&](const Task& task) {
    const Block& panel = task.last().block;
    return task.is_on_panel() && (panel.transposed || panel.conjugated ||
                                  !allocator.has_columns_as_arrays(*panel.matrix));
  };
  if (std::ranges::none_of(tasks, needs_buffer)) return tasks;

  std::vector<Task> result;
  for (Task& task : tasks) {
    if (!needs_buffer(task)) {
      result.push_back(task);
      continue;
    }
    const Block buffer = buffer_for(task, allocator);
    const Block panel = std::exchange(task.operands().back().block, buffer);
    result.insert(result.end(),
                  {copy_for(task, panel, buffer), task, copy_for(task, buffer, panel)});
  }
  return result;
}

}  // namespace tilesolve::detail
