#include "tiles/executors/starpu/submission.hpp"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "tiles/executors/tuning.hpp"
#include "tiles/placement/split.hpp"

namespace tilesolve::detail::starpu {
namespace {

const Address& home_of(const Block& tile) {
  return tile.matrix->home(tile.stored_rows.begin, tile.stored_cols.begin);
}

int runner_of(const Task& piece) { return home_of(piece.last().block).space; }

bool is_remote(const Operand& operand, int runner) {
  return !operand.block.empty() && home_of(operand.block).space != runner;
}

void for_each_piece(std::span<const Task> tasks, const std::function<void(const Task&)>& visit) {
  const SlabWidths apart = [](const TiledMatrix&) { return Index{0}; };
  for (const Task& task : tasks) split(task, apart, visit);
}

// A synchronous send waits until its rank has asked for the tile, and so has found room for it.
starpu_data_access_mode mode_of(const Operand& operand) {
  if (operand.access == Access::Read) return starpu_data_access_mode(STARPU_R | STARPU_SSEND);
  return operand.access == Access::Write && operand.part == Part::Full ? STARPU_W : STARPU_RW;
}

}  // namespace

// A step reads a tile column and a tile row.
std::size_t bytes_read_in_a_step(std::span<const Task> tasks, Grid grid) {
  std::size_t most = 0;
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands()) {
      const TiledMatrix& matrix = *operand.block.matrix;
      const Index tiles =
          ceil_div(matrix.tile_rows(), grid.rows) + ceil_div(matrix.tile_cols(), grid.cols);
      most = std::max(most, tiles * matrix.tile_bytes());
    }
  }
  return most;
}

Submission::Submission(std::span<const Task> tasks, const Ranks& ranks, FlowState& state)
    : tasks_(tasks), ranks_(ranks), state_(state) {
  for (const Task& task : tasks) track(task);
}

void Submission::track(const Task& task) {
  for (const Operand& operand : task.operands()) {
    const TiledMatrix* matrix = operand.block.matrix;
    if (matrices_.contains(matrix)) continue;
    matrices_.emplace(
        matrix, Tiles{std::ssize(matrices_) * max_tiles, std::vector<Tile>(matrix->homes.size())});
  }
  Report* const total = task.operation.report;
  if (total == nullptr) return;
  if (number_of(total) == totals_.size()) totals_.push_back(total);
  for_each_piece({&task, 1}, [&](const Task& piece) {
    if (runner_of(piece) == ranks_.rank()) partial_reports_.push_back({number_of(total), {}});
  });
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
  // Unregistering waits for the sends too. StarPU 1.3's own barrier would overtake and block them.
  starpu_task_wait_for_all();
  for (const auto& entry : matrices_) {
    for (const Tile& tile : entry.second.tiles) {
      if (tile.handle == nullptr) continue;
      (tile.copy_bytes == 0 ? starpu_data_unregister
                            : starpu_data_unregister_no_coherency)(tile.handle);
    }
  }
  cost_.peak_copy_bytes = state_.throttle.peak_bytes();
  // The copies were freed into the heaps of several threads, where the next matrix cannot use them.
  if (cost_.peak_copy_bytes > tuning::least_bytes_to_trim) malloc_trim(0);
  return cost_;
}

// A copy is kept for one step at most. A later step that wants the tile has it sent again, which
// costs less than holding, say, all of POTRF's panels for TRTRI.
void Submission::submit_step(std::span<const Task> step) {
  for_each_piece(step, [this](const Task& piece) {
    for (const Operand& operand : piece.operands()) {
      if (is_remote(operand, runner_of(piece))) ++tile_of(operand.block).remote_reads;
    }
  });
  for_each_piece(step, [this](const Task& piece) { submit(piece); });
}

void Submission::submit(const Task& piece) {
  const int runner = runner_of(piece);
  const auto is_own = [this](const Operand& operand) {
    return !operand.block.empty() && !is_remote(operand, ranks_.rank());
  };
  if (piece.last().access != Access::Read) flush(tile_of(piece.last().block));
  if (std::ranges::any_of(piece.operands(), is_own)) insert(piece, runner);
  for (const Operand& operand : piece.operands()) {
    if (!is_remote(operand, runner)) continue;
    Tile& tile = tile_of(operand.block);
    if (--tile.remote_reads == 0) flush(tile);
  }
}

void Submission::insert(const Task& piece, int runner) {
  const bool runs_here = runner == ranks_.rank();
  CodeletArgument packed{.call = {.operation = piece.operation}, .state = &state_};
  if (runs_here) {
    state_.throttle.admit_task();
    ++cost_.tasks;
    if (piece.operation.report != nullptr)
      packed.call.operation.report = &partial_reports_[partial_reports_used_++].report;
  }
  std::array<starpu_data_descr, max_operands> buffers{};
  int buffer_count = 0;
  for (const Operand& operand : piece.operands()) {
    packed.call.operands[packed.call.operand_count++] =
        view_of(operand.block, 0, [](const TiledMatrix&, Index, Index) { return Address{}; });
    if (operand.block.empty()) continue;
    buffers[buffer_count++] = {handle_of(operand.block), mode_of(operand)};
    Tile& tile = tile_of(operand.block);
    const bool travels = is_remote(operand, runner) && (runs_here || tile.copy_bytes == 0);
    if (!travels || std::exchange(tile.is_cached, true)) continue;
    state_.throttle.receive(tile.copy_bytes);
    cost_.bytes_received += tile.copy_bytes;
  }
  starpu_mpi_task_insert(ranks_.for_tiles(), &codelet(), STARPU_DATA_MODE_ARRAY, buffers.data(),
                         buffer_count, STARPU_VALUE, &packed, sizeof(packed), STARPU_PRIORITY,
                         static_cast<int>(piece.urgency), STARPU_EXECUTE_ON_NODE, runner, 0);
}

Submission::Tile& Submission::tile_of(const Block& block) {
  return matrices_.at(block.matrix)
      .tiles[block.matrix->tile_number(block.stored_rows.begin, block.stored_cols.begin)];
}

starpu_data_handle_t Submission::handle_of(const Block& block) {
  Tile& tile = tile_of(block);
  if (tile.handle != nullptr) return tile.handle;
  const Address& home = home_of(block);
  const View view = block.matrix->view(block.stored_rows, block.stored_cols, home);
  const bool is_own = home.space == ranks_.rank();
  starpu_matrix_data_register(&tile.handle, is_own ? STARPU_MAIN_RAM : -1,
                              is_own ? reinterpret_cast<std::uintptr_t>(view.data) : 0,
                              is_own ? view.ld : view.rows, view.rows, view.cols,
                              element_bytes(view.type));
  const Tiles& all_tiles = matrices_.at(block.matrix);
  starpu_mpi_data_register_comm(tile.handle, all_tiles.first_tag + (&tile - all_tiles.tiles.data()),
                                home.space, ranks_.for_tiles());
  tile.copy_bytes = is_own ? 0 : view.bytes();
  tile.throttle = &state_.throttle;
  return tile.handle;
}

void Submission::flush(Tile& tile) {
  if (!std::exchange(tile.is_cached, false)) return;
  if (tile.copy_bytes > 0) {
    state_.throttle.flush(tile.copy_bytes);
    const auto after_last_reader = [](void* argument) {
      const Tile& read = *static_cast<const Tile*>(argument);
      read.throttle->free(read.copy_bytes);
      starpu_data_release_on_node(read.handle, STARPU_ACQUIRE_NO_NODE);
    };
    starpu_data_acquire_on_node_cb(tile.handle, STARPU_ACQUIRE_NO_NODE, STARPU_W, after_last_reader,
                                   &tile);
  }
  starpu_mpi_cache_flush(ranks_.for_tiles(), tile.handle);
}

std::vector<Report> Submission::own_reports() const {
  std::vector<Report> merged(totals_.size());
  for (const auto& [total, report] : partial_reports_) merged[total].merge(report);
  return merged;
}

}  // namespace tilesolve::detail::starpu
