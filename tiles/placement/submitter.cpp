#include "tiles/placement/submitter.hpp"

#include <algorithm>
#include <new>

#include "tiles/placement/tuning.hpp"

namespace tilesolve::detail {

Submitter::Submitter(Executor& executor, Memory& memory, int devices)
    : executor_(executor), memory_(memory), queues_(devices) {}

void Submitter::begin_flow(bool stops_at_failed_pivot) {
  stops_at_failed_pivot_ = stops_at_failed_pivot && !observed();  // a trace times every job
  has_failed_ = false;
}

void Submitter::run(const Task& task, int device, const Locator& locate) {
  Job job{.call = {.operation = task.operation},
          .device = device,
          .stage = task.stage,
          .tile_row = task.last().block.stored_rows.begin,
          .tile_col = task.last().block.stored_cols.begin,
          .has_failed = stops_at_failed_pivot_ ? &has_failed_ : nullptr};
  for (const Operand& operand : task.operands()) {
    job.call.operands[job.call.operand_count++] = view_of(operand.block, device, locate);
    auto& tokens = operand.access == Access::Read ? job.reads : job.writes;
    operand.block.for_each_tile(operand.part, [&](Index i, Index j) {
      tokens.push_back(locate(*operand.block.matrix, i, j).data);
    });
  }
  job.queue = choose_queue(job, task.urgency != Urgency::None);
  if (task.operation.report != nullptr) {
    job.call.operation.report = report_slot(*task.operation.report);
  }
  submit(job);
}

void Submitter::submit(Job& job) {
  if (observer_) observer_(job);
  ++jobs_;
  busy_ = true;
  executor_.submit(job);
}

void Submitter::wait() {
  // So that a repeated call takes the same queues, whose handles and workspaces exist by then.
  std::ranges::fill(queues_, Queues{});
  const auto reports = std::exchange(slots_and_totals_, {});
  if (std::exchange(busy_, false)) executor_.wait();
  for (const auto& [slot, total] : reports) total->merge(*slot);
}

// A job that needs the last one's result queues behind it. Any other takes the next queue, so that
// its start overlaps the last one's tail.
int Submitter::choose_queue(const Job& job, bool urgent) {
  Rotation& rotation = urgent ? queues_[job.device].urgent : queues_[job.device].bulk;
  const auto uses_last_result = [&](const std::vector<Token>& tokens) {
    return std::ranges::find(tokens, rotation.last_result) != tokens.end();
  };
  if (!uses_last_result(job.reads) && !uses_last_result(job.writes)) {
    rotation.queue = (rotation.queue + 1) % (urgent ? queues::urgent_count : queues::bulk_count);
  }
  rotation.last_result = job.call.last().data;
  return (urgent ? queues::first_urgent : queues::first_bulk) + rotation.queue;
}

Report* Submitter::report_slot(Report& total) {
  const std::size_t page = slots_and_totals_.size() / tuning::reports_per_page;
  if (page == report_pages_.size()) {
    report_pages_.push_back(
        memory_.allocate(pinned_host, tuning::reports_per_page * sizeof(Report)));
  }
  const std::size_t offset = slots_and_totals_.size() % tuning::reports_per_page * sizeof(Report);
  auto* slot = new (report_pages_[page].get() + offset) Report;
  slots_and_totals_.emplace_back(slot, &total);
  return slot;
}

}  // namespace tilesolve::detail
