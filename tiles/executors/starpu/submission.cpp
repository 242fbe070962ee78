#include "tiles/executors/starpu/submission.hpp"

#include <malloc.h>

#include <algorithm>
#include <limits>

#include "tiles/executors/tuning.hpp"
#include "tiles/placement/split.hpp"

namespace tilesolve::detail::starpu {
namespace {

int runner_of(const Task& piece) {
  const Block& anchor = piece.anchor().block;
  return piece.fixed_device().value_or(
      anchor.matrix->home(anchor.stored_rows.begin, anchor.stored_cols.begin).space);
}

// Other tasks run in the algorithm's order. In the order in which they become ready, the column
// that the next panel needs would be finished last.
int priority_of(Urgency urgency, Index number) {
  if (urgency != Urgency::None) return static_cast<int>(urgency);
  return -static_cast<int>(std::min<Index>(number, std::numeric_limits<int>::max()));
}

template <class Visit>
void for_each_tile_of(const Task& piece, Visit visit) {
  for (const Operand& operand : piece.operands()) {
    if (!operand.block.empty()) visit(operand);
  }
}

}  // namespace

StepBytes bytes_of_a_step(std::span<const Task> tasks, Grid grid) {
  StepBytes most;
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands()) {
      const TiledMatrix& matrix = *operand.block.matrix;
      const Index tiles = tiles_of_a_step(grid, matrix.tile_rows(), matrix.tile_cols());
      if (matrix.fixed_device) {
        most.panel = std::max(most.panel, matrix.bytes({0, matrix.tile_rows()}, 0));
      } else if (device_count(grid) > 1 || matrix.is_transient) {
        most.copies = std::max(most.copies, tiles * matrix.tile_bytes());
      }
    }
  }
  return most;
}

Submission::Submission(std::span<const Task> tasks, Grid grid, const Ranks& ranks, FlowState& state)
    : tasks_(tasks),
      grid_(grid),
      ranks_(ranks),
      state_(state),
      copies_(tasks, ranks, state.throttle) {
  for (const Task& task : tasks) {
    Report* const total = task.operation.report;
    if (total == nullptr) continue;
    if (number_of(total) == totals_.size()) totals_.push_back(total);
    for_each_piece({&task, 1}, [&](const Task& piece) {
      if (runner_of(piece) == ranks_.rank()) partial_reports_.push_back({number_of(total), {}});
    });
  }
}

void Submission::for_each_piece(std::span<const Task> tasks,
                                const std::function<void(const Task&)>& visit) const {
  const SlabWidths apart = [](const TiledMatrix&) { return Index{0}; };
  for (const Task& task : tasks) split(task, apart, grid_, visit);
}

std::size_t Submission::number_of(const Report* total) const {
  return std::ranges::find(totals_, total) - totals_.begin();
}

FlowCost Submission::run() noexcept {
  for (auto first = tasks_.begin(); first != tasks_.end();) {
    const auto last = std::find_if(first, tasks_.end(), [&](const Task& task) {
      return task.stage_number != first->stage_number || task.step != first->step;
    });
    submit_step({first, last});
    first = last;
  }
  starpu_task_wait_for_all();
  copies_.finish();
  const std::size_t peak = state_.throttle.peak_bytes();
  // The copies were freed into the heaps of several threads, where the next matrix cannot use them.
  if (peak > tuning::least_bytes_to_trim) malloc_trim(0);
  return {own_tasks_, copies_.bytes_received(), peak};
}

void Submission::submit_step(std::span<const Task> step) {
  state_.throttle.begin_step();
  for_each_piece(step, [this](const Task& piece) {
    for_each_tile_of(piece, [&](const Operand& tile) { copies_.expect(tile, runner_of(piece)); });
  });
  for_each_piece(step, [this](const Task& piece) { submit(piece); });
}

void Submission::submit(const Task& piece) {
  const int runner = runner_of(piece);
  const bool runs_here = runner == ranks_.rank();
  if (runs_here) state_.throttle.admit_task(piece.fixed_device().has_value());
  std::array<starpu_data_descr, max_operands> buffers{};
  int count = 0;
  for_each_tile_of(piece, [&](const Operand& tile) {
    const starpu_data_access_mode mode = copies_.before_use(tile, runner, piece.urgency);
    if (runs_here) buffers[count++] = {copies_.handle_of(tile.block), mode};
  });
  if (runs_here) insert(piece, std::span(buffers).first(count));
  for_each_tile_of(piece,
                   [&](const Operand& tile) { copies_.after_use(tile, runner, piece.urgency); });
}

void Submission::insert(const Task& piece, std::span<starpu_data_descr> buffers) {
  ++own_tasks_;
  CodeletArgument packed{.call = {.operation = piece.operation}, .state = &state_};
  if (piece.operation.report != nullptr)
    packed.call.operation.report = &partial_reports_[partial_reports_used_++].report;
  for (const Operand& operand : piece.operands()) {
    const View view =
        view_of(operand.block, 0, [](const TiledMatrix&, Index, Index) { return Address{}; });
    if (operand.block.matrix->fixed_device)
      packed.first_rows[packed.call.operand_count] = view.first_row;
    packed.call.operands[packed.call.operand_count++] = view;
  }
  starpu_task_insert(&codelet(), STARPU_DATA_MODE_ARRAY, buffers.data(),
                     static_cast<int>(buffers.size()), STARPU_VALUE, &packed, sizeof(packed),
                     STARPU_PRIORITY, priority_of(piece.urgency, own_tasks_), 0);
}

std::vector<Report> Submission::own_reports() const {
  std::vector<Report> merged(totals_.size());
  for (const auto& [total, report] : partial_reports_) merged[total].merge(report);
  return merged;
}

}  // namespace tilesolve::detail::starpu
