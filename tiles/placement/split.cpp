#include "tiles/placement/split.hpp"

#include <algorithm>
#include <vector>

#include "tiles/core/tuning.hpp"

namespace tilesolve::detail {
namespace {

// Where the run of `width` stored columns that holds the block's column `offset` ends.
Index end_of_run(const Block& block, Index offset, Index width) {
  return offset + width - (block.stored_cols.begin + offset) % width;
}

class Splitter {
 public:
  Splitter(const Task& task, const SlabWidths& width_of) : task_(task), width_of_(width_of) {}

  [[nodiscard]] Range whole(Axis axis) const {
    for (const Operand& operand : task_.operands()) {
      if (operand.row_axis == axis) return {0, operand.block.tile_rows()};
      if (operand.col_axis == axis) return {0, operand.block.tile_cols()};
    }
    return {0, 1};
  }

  // The runs into which the edges of slabs cut a range of one axis.
  [[nodiscard]] std::vector<Range> runs(Axis axis, Range range) const {
    std::vector<Range> result;
    for (Index begin = range.begin; begin < range.end; begin = result.back().end) {
      result.emplace_back(begin, std::min(next_edge(axis, begin), range.end));
    }
    return result;
  }

  [[nodiscard]] Task piece(Range m, Range n, Range k) const {
    const auto along = [&](Axis axis) { return axis == Axis::m ? m : axis == Axis::n ? n : k; };
    Task result = task_;
    for (Operand& operand : result.operands()) {
      operand.block = operand.block(along(operand.row_axis), along(operand.col_axis));
    }
    if (task_.steps_along_k) result.step += k.begin;
    if (k.begin > 0) {
      result.operation.beta = 1;
      result.operands().back().access = Access::ReadWrite;
    }
    return result;
  }

 private:
  [[nodiscard]] Index next_edge(Axis axis, Index offset) const {
    Index edge = all.end;
    if (axis == Axis::n) {
      const Block& result = task_.last().block;
      edge = end_of_run(result, offset,
                        ceil_div(task_.facts().widest_piece, result.matrix->tile_size));
    }
    if (axis == Axis::k && task_.steps_along_k)
      edge = offset + ceil_div(tuning::deepest_step, task_.last().block.matrix->tile_size);
    for (const auto& [block, access, row_axis, col_axis, part] : task_.operands()) {
      const Index width = width_of_(*block.matrix);
      if (width == 0) return offset + 1;
      if ((block.transposed ? row_axis : col_axis) != axis) continue;
      edge = std::min(edge, end_of_run(block, offset, width));
    }
    return edge;
  }

  const Task& task_;
  const SlabWidths& width_of_;
};

// Off its diagonal, a task on a triangle is the same task on full rectangles.
Task off_diagonal(Task piece) {
  piece.operation.kernel = piece.facts().off_diagonal;
  piece.operation.part = Part::Full;
  piece.operands().back().part = Part::Full;
  return piece;
}

}  // namespace

void split(const Task& task, const SlabWidths& width_of,
           const std::function<void(const Task&)>& emit) {
  if (task.is_on_panel()) return emit(task);
  const Splitter splitter(task, width_of);
  const Part part = task.last().part;
  const Range rows = splitter.whole(Axis::m);
  std::vector<Range> depths = splitter.runs(Axis::k, splitter.whole(Axis::k));
  if (depths.empty()) depths.emplace_back();  // a product over nothing still scales its result

  for (const Range k : depths) {
    for (const Range n : splitter.runs(Axis::n, splitter.whole(Axis::n))) {
      if (part == Part::Full) {
        for (const Range m : splitter.runs(Axis::m, rows)) emit(splitter.piece(m, n, k));
        continue;
      }
      emit(splitter.piece(n, n, k));
      const Range beside = rows.slice(part == Part::Lower ? after(n.end - 1) : before(n.begin));
      for (const Range m : splitter.runs(Axis::m, beside)) {
        emit(off_diagonal(splitter.piece(m, n, k)));
      }
    }
  }
}

}  // namespace tilesolve::detail
