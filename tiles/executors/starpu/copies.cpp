#include "tiles/executors/starpu/copies.hpp"

#include <algorithm>
#include <utility>

#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::starpu {
namespace {

bool overwrites(const Operand& operand) {
  return operand.access == Access::Write && operand.part == Part::Full &&
         !operand.block.matrix->fixed_device;
}

}  // namespace

Copies::Copies(std::span<const Task> tasks, const Ranks& ranks, Throttle& throttle)
    : ranks_(ranks), throttle_(throttle) {
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands()) {
      if (!tiles_.contains(operand.block.matrix)) track(*operand.block.matrix);
    }
  }
}

void Copies::track(const TiledMatrix& matrix) {
  std::vector<Tile>& tiles = tiles_[&matrix];
  const auto add = [&](const View& view) {
    Tile& tile = tiles.emplace_back(Tile{.view = view, .tag = next_tag_++, .throttle = &throttle_});
    if (!matrix.is_transient) tile.holders = {tile.home = view.space};
  };
  if (matrix.fixed_device) {
    View column = matrix.view({0, matrix.tile_rows()}, 0, {});
    column.rows = leading_dimension(column.rows) + tuning::panel_padding;
    return add(column);
  }
  Block(matrix).for_each_tile(Part::Full,
                              [&](Index i, Index j) { add(matrix.view(i, j, matrix.home(i, j))); });
}

void Copies::expect(const Operand& operand, int rank) {
  Tile& tile = tile_of(operand.block);
  ++tile.uses;
  if (operand.access != Access::Read) ++tile.writes;
  if (rank == ranks_.rank() && !overwrites(operand)) ++tile.own_reads;
}

starpu_data_access_mode Copies::before_use(const Operand& operand, int rank, Urgency urgency) {
  Tile& tile = tile_of(operand.block);
  if (overwrites(operand) || tile.holders.empty()) {
    if (rank == ranks_.rank()) count_copy(tile);
    return STARPU_W;
  }
  bring(tile, rank, urgency);
  return operand.access == Access::Read ? STARPU_R : STARPU_RW;
}

// A later step that wants the tile has it sent again, which costs less than holding, say, all of
// POTRF's panels for TRTRI.
void Copies::after_use(const Operand& operand, int rank, Urgency urgency) {
  Tile& tile = tile_of(operand.block);
  const int own = ranks_.rank();
  if (rank == own && !overwrites(operand)) --tile.own_reads;
  if (operand.access != Access::Read) {
    tile.holders = {rank};
    if (--tile.writes == 0 && tile.home != nowhere) send_home(tile, urgency);
  }
  if (--tile.uses == 0) tile.holders.resize(tile.home == nowhere ? 0 : 1);
  const auto holder = std::ranges::find(tile.holders, own);
  if (holder == tile.holders.end() || (holder != tile.holders.begin() && tile.own_reads == 0))
    drop_copy(tile);
}

void Copies::bring(Tile& tile, int rank, Urgency urgency) {
  if (std::ranges::count(tile.holders, rank) > 0) return;
  const int sender = tile.holders.front();
  tile.holders.push_back(rank);
  if (sender == ranks_.rank()) {
    // A synchronous send waits until its rank has asked for the tile, and so has room for it.
    starpu_mpi_issend_detached_prio(handle_of(tile), rank, tile.tag, static_cast<int>(urgency),
                                    ranks_.for_tiles(), nullptr, nullptr);
  } else if (rank == ranks_.rank()) {
    count_copy(tile);
    bytes_received_ += tile.view.bytes();
    starpu_mpi_irecv_detached(handle_of(tile), sender, tile.tag, ranks_.for_tiles(), nullptr,
                              nullptr);
  }
}

// The home then sends the tile to its readers, so a panel's rank need not keep it for them.
void Copies::send_home(Tile& tile, Urgency urgency) {
  bring(tile, tile.home, urgency);
  std::swap(tile.holders.front(), tile.holders.back());
}

void Copies::count_copy(Tile& tile) {
  if (tile.home != ranks_.rank() && !std::exchange(tile.has_copy, true))
    throttle_.receive(tile.view.bytes());
}

// The parity is no member of Tile, since the next step may drop the tile again before this runs.
template <int ParityAtDrop>
void Copies::free_copy(void* argument) {
  const Tile& tile = *static_cast<const Tile*>(argument);
  tile.throttle->free(tile.view.bytes(), ParityAtDrop);
  starpu_data_release_on_node(tile.handle, STARPU_ACQUIRE_NO_NODE);
}

void Copies::drop_copy(Tile& tile) {
  if (!std::exchange(tile.has_copy, false)) return;
  throttle_.drop(tile.view.bytes());
  starpu_data_acquire_on_node_cb(tile.handle, STARPU_ACQUIRE_NO_NODE, STARPU_W,
                                 throttle_.step_parity() == 0 ? free_copy<0> : free_copy<1>, &tile);
  starpu_data_invalidate_submit(tile.handle);
}

Copies::Tile& Copies::tile_of(const Block& block) {
  const TiledMatrix& matrix = *block.matrix;
  return tiles_.at(&matrix)[matrix.fixed_device ? 0
                                                : matrix.tile_number(block.stored_rows.begin,
                                                                     block.stored_cols.begin)];
}

starpu_data_handle_t Copies::handle_of(Tile& tile) {
  if (tile.handle != nullptr) return tile.handle;
  const View& view = tile.view;
  const bool is_own = tile.home == ranks_.rank();
  starpu_matrix_data_register(&tile.handle, is_own ? STARPU_MAIN_RAM : -1,
                              is_own ? reinterpret_cast<std::uintptr_t>(view.data) : 0,
                              is_own ? view.ld : view.rows, view.rows, view.cols,
                              element_bytes(view.type));
  starpu_mpi_data_register_comm(tile.handle, tile.tag, std::max(tile.home, 0), ranks_.for_tiles());
  return tile.handle;
}

// Unregistering waits for the sends too. StarPU 1.3's own barrier would overtake and block them.
void Copies::finish() {
  for (const auto& entry : tiles_) {
    for (const Tile& tile : entry.second) {
      if (tile.handle == nullptr) continue;
      (tile.home == ranks_.rank() ? starpu_data_unregister
                                  : starpu_data_unregister_no_coherency)(tile.handle);
    }
  }
}

}  // namespace tilesolve::detail::starpu
