#include "tiles/placement/gatherer.hpp"

#include "tiles/core/flow.hpp"
#include "tiles/placement/tile_uses.hpp"

namespace tilesolve::detail {
namespace {

Task copy_for(Task task, const Block& source, const Block& target) {
  Flow flow;
  flow.geadd(Part::Full, source, 0, target);
  const Task& copy = flow.tasks().front();
  task.operation = copy.operation;
  task.slots = copy.slots;
  task.operand_count = copy.operand_count;
  return task;
}

}  // namespace

std::vector<Task> Gatherer::with_panels_gathered(const std::vector<Task>& tasks,
                                                 const HasArrays& has_arrays) {
  std::vector<Task> result;
  for (Task task : tasks) {
    const Block panel = task.last().block;
    if (!task.is_on_panel() ||
        (has_arrays(*panel.matrix) && !panel.transposed && !panel.conjugated)) {
      result.push_back(task);
      continue;
    }
    const Block stand_in = stand_in_for(panel, device_for(task, grid_));
    task.operands().back().block = stand_in;
    result.insert(result.end(),
                  {copy_for(task, panel, stand_in), task, copy_for(task, stand_in, panel)});
  }
  return result;
}

// It has the indices under which the panel is seen, so the kernel's row numbers hold for both.
Block Gatherer::stand_in_for(const Block& panel, int device) {
  std::shared_ptr<Storage>& column = columns_[{panel.matrix, panel.transposed, device}];
  if (!column) {
    Layout layout = *panel.matrix;
    if (panel.transposed) std::swap(layout.rows, layout.cols);
    column = allocator_.allocate_column(layout, device);
  }
  return panel.transposed ? Block(*column)(panel.stored_cols, panel.stored_rows)
                          : Block(*column)(panel.stored_rows, panel.stored_cols);
}

}  // namespace tilesolve::detail
