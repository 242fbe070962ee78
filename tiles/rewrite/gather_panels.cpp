#include <algorithm>
#include <utility>

#include "tiles/rewrite/passes.hpp"

namespace tilesolve::detail {
namespace {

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

std::vector<Task> gather_panels(std::vector<Task> tasks, TemporaryAllocator& allocator) {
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
    append_like(task, result, [&](Flow& flow) { flow.geadd(Part::Full, panel, 0, buffer); });
    result.push_back(task);
    append_like(task, result, [&](Flow& flow) { flow.geadd(Part::Full, buffer, 0, panel); });
  }
  return result;
}

}  // namespace tilesolve::detail
