#include "tiles/placement/placement.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "tiles/placement/order.hpp"
#include "tiles/placement/overlap.hpp"
#include "tiles/placement/split.hpp"
#include "tiles/placement/tuning.hpp"
#include "tiles/rewrite/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

bool is_large_and_misaligned(const TiledMatrix& matrix) {
  if (!matrix.borrowed || std::min(matrix.rows, matrix.cols) < tuning::least_side_to_realign)
    return false;
  const Address& array = matrix.homes[0];
  return (reinterpret_cast<std::uintptr_t>(array.data) | array.ld * element_bytes(matrix.type)) %
             tuning::column_alignment !=
         0;
}

}  // namespace

Placement::Placement(Executor& executor, const PlacementOptions& options)
    : executor_(executor),
      options_(options),
      subgrids_(executor, options.grid, options.freedom),
      memory_(executor, device_count(options.grid), options.device_memory),
      submitter_(executor, memory_, device_count(options.grid)),
      copier_(executor, submitter_, memory_),
      allocator_(memory_, submitter_, pools_, subgrids_) {
  for (int device = 0; device < device_count(options.grid); ++device) {
    pools_.emplace_back(memory_, device);
  }
}

std::shared_ptr<Storage> Placement::borrow(const Layout& layout, void* array, Index ld) {
  return allocator_.borrow(layout, {static_cast<std::byte*>(array), ld, executor_.space_of(array)});
}

Arithmetic Placement::run(std::vector<Task> tasks, Arithmetic requested) {
  submitter_.begin_flow(std::ranges::any_of(tasks, &Task::stops_at_failed_pivot));
  choose_grid(tasks);
  if (subgrids_.in_slabs(devices())) add_device_copies(tasks);
  const Arithmetic arithmetic = choose_arithmetic(tasks, requested);
  tasks = rewrite(std::move(tasks), arithmetic, *this);
  const auto is_at_home = [this](const Task& task) {
    return std::ranges::all_of(task.operands(), [this](const Operand& operand) {
      return is_on_one_device(*operand.block.matrix) &&
             !device_copies_.contains(operand.block.matrix);
    });
  };
  if (std::ranges::all_of(tasks, is_at_home)) {
    run_at_home(tasks);
  } else {
    run_with_replicas(tasks, arithmetic);
  }
  executor_.end_flow();
  return arithmetic;
}

bool Placement::is_on_one_device(const TiledMatrix& matrix) const {
  return devices() == 1 && matrix.devices == 1 && !matrix.on_host();
}

// It has as many devices as any operand, and the shape that the largest anchor lies in.
void Placement::choose_grid(const std::vector<Task>& tasks) {
  int most = 1;
  Layout largest;
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands())
      most = std::max(most, operand.block.matrix->devices);
    const Layout& anchor = *task.anchor().block.matrix;
    if (anchor.rows * anchor.cols > largest.rows * largest.cols) largest = anchor;
  }
  grid_ = subgrids_.of(most, largest.stored);
  if (devices() == 1 || device_copies_.empty()) return;
  submitter_.wait();
  device_copies_.clear();  // they serve the first device alone
}

Arithmetic Placement::choose_arithmetic(const std::vector<Task>& tasks, Arithmetic requested) {
  const std::optional<ResidueOffer> offer = offer_residues(tasks, requested);
  if (!offer) return Arithmetic::Native;
  const std::size_t workspaces =
      executor_.residue_workspace_bytes(*offer->matrix, offer->extra_moduli);
  if (requested == Arithmetic::Auto &&
      !(executor_.gains_from_residues(*offer->matrix, offer->ends_with_trtri, devices()) &&
        has_room_for_residues(*offer->matrix, workspaces)))
    return Arithmetic::Native;
  memory_.set_aside(workspaces);
  return Arithmetic::Residues;
}

bool Placement::has_room_for_residues(const TiledMatrix& matrix, std::size_t workspaces) {
  const Layout records = records_for_cholesky(matrix);
  const Index tiles = matrix.tile_rows();
  const auto step = static_cast<std::size_t>(tiles_of_a_step(grid_, tiles, tiles));
  std::size_t replicas = devices() > 1 ? step * records.tile_bytes() : 0;
  if (matrix.on_host() && !device_copies_.contains(&matrix))
    replicas += tuning::steps_of_slots_beside_records * step * matrix.tile_bytes();
  return memory_.budget_allows_aside(workspaces) &&
         allocator_.fits_devices(records, devices(),
                                 replicas + memory_.beyond_set_aside(workspaces));
}

void Placement::run_at_home(const std::vector<Task>& tasks) {
  const SlabWidths widths = [this](const TiledMatrix& matrix) { return slab_width_of(matrix); };
  const Locator at_home = &TiledMatrix::home;
  for (const Task& task : tasks) {
    split(task, widths, grid_, [&](const Task& piece) { submitter_.run(piece, 0, at_home); });
  }
}

void Placement::run_with_replicas(const std::vector<Task>& tasks, Arithmetic arithmetic) {
  for (SlotPool& pool : pools_) pool.refresh_capacity();

  std::vector<Task> chunk;
  const auto run_chunk = [&] {
    const std::vector<Task> sequence = ordered(std::exchange(chunk, {}), arithmetic);
    Replicator({grid_, submitter_, copier_, pools_, device_copies_}, sequence).run();
  };
  const SlabWidths widths = [this](const TiledMatrix& matrix) { return slab_width_of(matrix); };
  for (const Task& task : tasks) {
    split(task, widths, grid_, [&](const Task& piece) {
      chunk.push_back(piece);
      if (chunk.size() >= tuning::tasks_per_chunk) run_chunk();
    });
  }
  run_chunk();
}

void Placement::add_device_copies(const std::vector<Task>& tasks) {
  struct Reach {
    bool below = false;
    bool above = false;
  };
  const bool gains_from_alignment =
      std::ranges::any_of(tasks, [](const Task& task) { return task.facts().repays_alignment; });
  std::map<const TiledMatrix*, Reach> reaches;
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands()) {
      const TiledMatrix& matrix = *operand.block.matrix;
      if (!matrix.on_host() && !device_copies_.contains(&matrix) &&
          !(gains_from_alignment && is_large_and_misaligned(matrix)))
        continue;
      Reach& reach = reaches[operand.block.matrix];
      operand.block.for_each_tile(operand.part, [&](Index i, Index j) {
        reach.below |= i > j;
        reach.above |= i < j;
      });
    }
  }
  for (const auto& [matrix, reach] : reaches) {
    Layout layout = *matrix;
    if (layout.rows == layout.cols && !(reach.below && reach.above)) {
      layout.stored = reach.above ? Part::Upper : Part::Lower;
    }
    if (const auto old = device_copies_.find(matrix); old != device_copies_.end()) {
      if (old->second->stored == layout.stored) continue;
      submitter_.wait();
      device_copies_.erase(old);
    }
    try {
      if (auto device_copy = allocator_.allocate_on_devices(layout, 1))
        device_copies_[matrix] = std::move(device_copy);
    } catch (const OutOfMemory&) {
      // Something else has just taken the memory. The call can do without a device copy.
    }
  }
}

bool Placement::has_columns_as_arrays(const TiledMatrix& matrix) const {
  return device_copies_.contains(&matrix) || (is_on_one_device(matrix) && matrix.slab_width > 0);
}

const TiledMatrix& Placement::panel_buffer(const Task& task, const Layout& layout) {
  const Block& panel = task.last().block;
  const int device = device_for(task, grid_);
  std::shared_ptr<Storage>& buffer = panel_buffers_[{panel.matrix, panel.transposed, device}];
  if (!buffer) buffer = allocator_.allocate_column(layout, device);
  return *buffer;
}

const TiledMatrix& Placement::temporary(int number, const Layout& layout) {
  std::shared_ptr<Storage>& matrix = temporaries_[{number, layout}];
  if (!matrix) matrix = allocator_.allocate(layout, devices());
  return *matrix;
}

Index Placement::slab_width_of(const TiledMatrix& matrix) const {
  if (devices() > 1) return 0;
  const auto device_copy = device_copies_.find(&matrix);
  return device_copy != device_copies_.end() ? device_copy->second->slab_width
                                             : slab_width_at_home(matrix);
}

std::vector<Task> Placement::ordered(std::vector<Task> tasks, Arithmetic arithmetic) const {
  const auto on_host = std::ranges::find_if(tasks, [](const Task& task) {
    return task.last().access == Access::ReadWrite && task.last().block.matrix->on_host();
  });
  if (on_host == tasks.end())
    return devices() > 1 ? with_look_ahead(tasks, options_.look_ahead) : tasks;
  const TiledMatrix& matrix = *on_host->last().block.matrix;
  const bool streams_by_residues =
      arithmetic == Arithmetic::Residues && !device_copies_.contains(&matrix);
  // Only so many steps have records at a time.
  return in_windows(tasks, streams_by_residues ? tuning::steps_under_way : window_for(matrix));
}

// Each step of a window has a tile row or column that must stay on the devices throughout.
Index Placement::window_for(const TiledMatrix& matrix) const {
  const Index tiles = matrix.tile_rows();
  const Index longest = std::min(tuning::longest_window, ceil_div(tiles, tuning::window_divisor));
  if (device_copies_.contains(&matrix)) return longest;
  const auto slots =
      static_cast<Index>(pools_[0].capacity() / std::max<std::size_t>(matrix.tile_bytes(), 1));
  const Index slots_per_step = std::min(tiles, tiles_of_a_step(grid_, tiles, tiles));
  return std::clamp<Index>(tuning::slots_for_window(slots) / slots_per_step, 1, longest);
}

void Placement::transfer(const TiledMatrix& matrix, View array, Transfer direction) {
  if (array.rows == 0 || array.cols == 0) return;
  array.space = executor_.space_of(array.data);
  tiles_under(array, matrix).for_each_tile(matrix.stored, [&](Index i, Index j) {
    const View tile = matrix.view(i, j, matrix.home(i, j));
    const View theirs = shared_with(tile, array);
    Copy copy{.from = {theirs, theirs.data},
              .to = {shared_with(array, tile), tile.data},
              .part = i == j ? matrix.stored : Part::Full,
              .stage = "transfer",
              .tile_row = i,
              .tile_col = j};
    if (direction == Transfer::OutOfMatrix) std::swap(copy.from, copy.to);
    copier_.copy(copy);
  });
}

// The diagonal is a row whose leading dimension is one more. A flow would need device memory for
// its result, and to allocate that takes longer than to factor a small matrix.
const std::byte* Placement::fetch_diagonal(const TiledMatrix& matrix) {
  const Index n = std::min(matrix.rows, matrix.cols);
  const std::size_t bytes = std::max<Index>(n, 1) * element_bytes(matrix.type);
  if (!diagonal_ || diagonal_.get_deleter().bytes < bytes)
    diagonal_ = memory_.allocate(pinned_host, std::bit_ceil(bytes));
  const View all_of_it{diagonal_.get(), 1, 1, n, 0, 0, matrix.type, pinned_host};
  const Index step = std::max<Index>(slab_width_at_home(matrix), 1);
  for (Index k = 0, first = 0; first < n; k += step, first = k * matrix.tile_size) {
    const View to = all_of_it.block(0, first, 1, std::min(step * matrix.tile_size, n - first));
    const Address& corner = matrix.home(k, k);
    const View from{corner.data, corner.ld + 1, 1, to.cols, 0, first, matrix.type, corner.space};
    copier_.copy({.from = {from, from.data}, .to = {to, to.data}, .stage = "transfer"});
  }
  wait();
  return diagonal_.get();
}

void Placement::wait() {
  // These are freed after the wait, even if it fails.
  const DeviceCopies device_copies = std::exchange(device_copies_, {});
  const PanelBuffers panel_buffers = std::exchange(panel_buffers_, {});
  const Temporaries temporaries = std::exchange(temporaries_, {});
  submitter_.wait();
  for (SlotPool& pool : pools_) pool.reclaim_all();
}

Statistics Placement::statistics() const {
  return {.tasks = submitter_.jobs(),
          .bytes_copied = copier_.bytes_between_devices(),
          .host_bytes_copied = copier_.bytes_with_host(),
          .peak_device_bytes = memory_.peak()};
}

}  // namespace tilesolve::detail
