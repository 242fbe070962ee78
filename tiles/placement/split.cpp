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

  // All but the first piece of a result's tile add to it.
  [[nodiscard]] Task piece(Range m, Range n, Range k, bool is_first) const {
    const auto along = [&](Axis axis) { return axis == Axis::m ? m : axis == Axis::n ? n : k; };
    Task result = task_;
    for (Operand& operand : result.operands()) {
      operand.block = operand.block(along(operand.row_axis), along(operand.col_axis));
    }
    if (task_.steps_along_k) result.step += k.begin;
    if (!is_first) {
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

// One of the anchor's axes, along which its owners repeat with this period.
struct CyclicAxis {
  Axis axis;
  Index tiles;
  Index period;
};

// A written tile that lacks one of the anchor's axes visits the owners along it. Each owner does
// all its pieces in one visit, and tiles start at different owners, so that all are busy.
void split_into_visits(const Splitter& splitter, CyclicAxis along, CyclicAxis across,
                       const std::function<void(const Task&)>& emit) {
  const Index owners = std::min(along.period, along.tiles);
  for (Index visit = 0; visit < owners; ++visit) {
    for (Index tile = 0; tile < across.tiles; ++tile) {
      const Index first = (visit + tile / across.period) % owners;
      for (Index i = first; i < along.tiles; i += along.period) {
        const auto on = [&](Axis axis) {
          return axis == along.axis ? i : axis == across.axis ? tile : 0;
        };
        emit(splitter.piece(on(Axis::m), on(Axis::n), on(Axis::k), visit == 0 && i == first));
      }
    }
  }
}

bool writes_a_visitor(const Task& task, CyclicAxis along) {
  return std::min(along.period, along.tiles) > 1 &&
         std::ranges::any_of(task.operands(), [&](const Operand& operand) {
           return operand.access != Access::Read && operand.row_axis != along.axis &&
                  operand.col_axis != along.axis;
         });
}

}  // namespace

void split(const Task& task, const SlabWidths& width_of, Grid grid,
           const std::function<void(const Task&)>& emit) {
  if (task.is_on_panel()) return emit(task);
  const Splitter splitter(task, width_of);
  const Operand& anchor = task.anchor();
  const Grid seen = anchor.block.transposed ? Grid{grid.cols, grid.rows} : grid;
  const CyclicAxis down{anchor.row_axis, anchor.block.tile_rows(), seen.rows};
  const CyclicAxis right{anchor.col_axis, anchor.block.tile_cols(), seen.cols};
  if (writes_a_visitor(task, down)) return split_into_visits(splitter, down, right, emit);
  if (writes_a_visitor(task, right)) return split_into_visits(splitter, right, down, emit);

  const Part part = task.last().part;
  const Range rows = splitter.whole(Axis::m);
  std::vector<Range> depths = splitter.runs(Axis::k, splitter.whole(Axis::k));
  if (depths.empty()) depths.emplace_back();  // a product over nothing still scales its result

  for (const Range k : depths) {
    const bool is_first = k.begin == 0;
    for (const Range n : splitter.runs(Axis::n, splitter.whole(Axis::n))) {
      if (part == Part::Full) {
        for (const Range m : splitter.runs(Axis::m, rows)) emit(splitter.piece(m, n, k, is_first));
        continue;
      }
      emit(splitter.piece(n, n, k, is_first));
      const Range beside = rows.slice(part == Part::Lower ? after(n.end - 1) : before(n.begin));
      for (const Range m : splitter.runs(Axis::m, beside)) {
        emit(off_diagonal(splitter.piece(m, n, k, is_first)));
      }
    }
  }
}

}  // namespace tilesolve::detail
