#include "tiles/runtime/cluster_placer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/host/lacpy.hpp"
#include "tiles/core/byte_count.hpp"
#include "tiles/placement/overlap.hpp"
#include "tiles/runtime/tile_size.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

// StarPU describes a tile to MPI in bytes, and with ints.
constexpr Index most_message_bytes = std::numeric_limits<int>::max();
constexpr Index tile_alignment = 64;

// A matrix of ours, whose bytes count against each rank for as long as it lives.
struct SpreadStorage : Storage {
  explicit SpreadStorage(std::vector<std::size_t>& its_totals) : totals(its_totals) {}
  SpreadStorage(const SpreadStorage&) = delete;
  SpreadStorage& operator=(const SpreadStorage&) = delete;
  ~SpreadStorage() {
    for (std::size_t rank = 0; rank < shares.size(); ++rank) totals[rank] -= shares[rank];
  }

  std::vector<std::size_t>& totals;
  std::vector<std::size_t> shares;
  std::shared_ptr<std::byte> memory;
};

void require_sendable(const Layout& layout) {
  const auto element = static_cast<Index>(element_bytes(layout.type));
  if (layout.height(0) * layout.width(0) <= most_message_bytes / element) return;
  throw InvalidArgument(
      fmt::format("a tile of {} x {} is too large to send between ranks: it must be under 2 GiB",
                  layout.height(0), layout.width(0)));
}

void copy_entries(Part part, const View& from, const View& to) {
  for (Index col = 0; col < from.cols; ++col) host::copy_column(part, from, to, col);
}

}  // namespace

ClusterPlacer::ClusterPlacer(std::shared_ptr<Cluster> cluster, Grid grid, GridOrder order)
    : cluster_(std::move(cluster)), grid_(grid), order_(order), held_bytes_(cluster_->size()) {}

Index ClusterPlacer::tile_size_for(Index n, ElementType /*type*/) const {
  return choose_cluster_tile_size(n, cluster_->has_gpus(), grid_);
}

int ClusterPlacer::rank_at(Index row, Index col) const {
  return order_ == GridOrder::RowMajor ? owner_of(grid_, row, col)
                                       : owner_of({grid_.cols, grid_.rows}, col, row);
}

void ClusterPlacer::assign_owners(TiledMatrix& storage, const Layout& layout, int first_row,
                                  int first_col) const {
  require_sendable(layout);
  static_cast<Layout&>(storage) = layout;
  Block(storage).for_each_tile(Part::Full, [&](Index i, Index j) {
    storage.homes.push_back({nullptr, layout.height(i), rank_at(i + first_row, j + first_col)});
  });
}

std::shared_ptr<Storage> ClusterPlacer::allocate(const Layout& layout) {
  const int own = cluster_->rank();
  std::shared_ptr<SpreadStorage> storage;
  std::vector<std::size_t> shares;
  std::vector<std::pair<std::size_t, std::size_t>> offsets;  // of this rank's tiles, by number
  const auto plan = [&] {
    storage = std::make_shared<SpreadStorage>(held_bytes_);
    assign_owners(*storage, layout, 0, 0);
    shares.resize(held_bytes_.size());
    Block(*storage).for_each_tile(layout.stored, [&](Index i, Index j) {
      const Address& home = storage->home(i, j);
      if (home.space == own) offsets.emplace_back(storage->tile_number(i, j), shares[own]);
      shares[home.space] += round_up(storage->view(i, j, home).bytes(), tile_alignment);
    });
    if (const std::size_t room = cluster_->free_bytes(); shares[own] > room) {
      throw OutOfMemory(
          fmt::format("a matrix of {} x {} needs {} of memory on this rank, which has {} free",
                      layout.rows, layout.cols, describe_bytes(shares[own]), describe_bytes(room)));
    }
  };
  // All ranks look at the free memory before any takes from it.
  cluster_->together(plan, Signature().add(layout));
  cluster_->together(
      [&] {
        if (shares[own] > 0) storage->memory = cluster_->allocate(shares[own]);
      },
      {});
  for (const auto& [tile, offset] : offsets)
    storage->homes[tile].data = storage->memory.get() + offset;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) held_bytes_[rank] += shares[rank];
  storage->shares = std::move(shares);
  return storage;
}

std::shared_ptr<Storage> ClusterPlacer::borrow(const Layout& /*layout*/, void* /*array*/,
                                               Index /*ld*/) {
  throw InvalidArgument(
      "the StarPU back end has no wrap(), since no rank holds a whole matrix; use allocate() or "
      "wrap_block_cyclic()");
}

std::shared_ptr<Storage> ClusterPlacer::borrow_block_cyclic(const Layout& layout, void* array,
                                                            Index ld, int first_row,
                                                            int first_col) const {
  const auto element = static_cast<Index>(element_bytes(layout.type));
  if (ld > most_message_bytes / element)
    throw InvalidArgument(fmt::format("a leading dimension of {} spans 2 GiB or more", ld));
  auto storage = std::make_shared<Storage>();
  assign_owners(*storage, layout, first_row, first_col);
  Block(*storage).for_each_tile(Part::Full, [&](Index i, Index j) {
    Address& home = storage->homes[storage->tile_number(i, j)];

    if (home.space != cluster_->rank()) return;
    const Index row = i / grid_.rows * layout.tile_size;
    if (array == nullptr) throw InvalidArgument("the array is null");
    if (row + layout.height(i) > ld) {
      throw InvalidArgument(fmt::format("the leading dimension {} is under this rank's rows", ld));
    }
    home.data =
        static_cast<std::byte*>(array) + (row + j / grid_.cols * layout.tile_size * ld) * element;
    home.ld = ld;
  });
  return storage;
}

const TiledMatrix& ClusterPlacer::panel_buffer(const Task& task, const Layout& layout) {
  const Block& panel = task.last().block;
  return transient(layout,
                   panel.matrix->home(panel.stored_rows.begin, panel.stored_cols.begin).space);
}

const TiledMatrix& ClusterPlacer::temporary(int number, const Layout& layout) {
  return transient(layout, std::nullopt, number);
}

const TiledMatrix& ClusterPlacer::transient(const Layout& layout, std::optional<int> rank,
                                            int number) {
  const auto [entry, is_new] = transients_.try_emplace({layout, rank, number});
  TiledMatrix& matrix = entry->second;
  if (is_new) {
    assign_owners(matrix, layout, 0, 0);
    matrix.fixed_device = rank;
    matrix.is_transient = true;
  }
  return matrix;
}

bool ClusterPlacer::gains_from_residues(const ResidueOffer& offer) const {
  return cluster_->gains_from_residues(*offer.matrix, offer.ends_with_trtri);
}

Arithmetic ClusterPlacer::run(std::vector<Task> tasks, Arithmetic requested) {
  const std::optional<ResidueOffer> offer = offer_residues(tasks, requested);
  const bool takes_residues =
      offer && (requested == Arithmetic::Residues || gains_from_residues(*offer));
  Arithmetic arithmetic = takes_residues ? Arithmetic::Residues : Arithmetic::Native;
  transients_.clear();
  std::vector<Task> rewritten = rewrite(tasks, arithmetic, *this);
  if (takes_residues && requested == Arithmetic::Auto &&
      !cluster_->has_room_for(rewritten, grid_)) {
    arithmetic = Arithmetic::Native;
    rewritten = rewrite(std::move(tasks), arithmetic, *this);
  }
  const std::vector<FlowCost> costs = cluster_->run(rewritten, grid_, flops_);
  for (std::size_t rank = 0; rank < costs.size(); ++rank) {
    statistics_.tasks += costs[rank].tasks;
    statistics_.bytes_copied += costs[rank].bytes_received;
    statistics_.peak_device_bytes =
        std::max(statistics_.peak_device_bytes, held_bytes_[rank] + costs[rank].peak_copy_bytes);
  }
  return arithmetic;
}

void ClusterPlacer::transfer(const TiledMatrix& matrix, const View& array, Transfer direction) {
  if (array.bytes() == 0) return;
  const Index size = matrix.tile_size;
  const bool reads = direction == Transfer::OutOfMatrix;
  std::vector<std::byte> message;
  if (reads) {
    const View largest = array.block(0, 0, std::min(size, array.rows), std::min(size, array.cols));
    cluster_->together(
        [&] { message.resize(largest.bytes()); },
        Signature().add(matrix).add({array.first_row, array.first_col, array.rows, array.cols}));
  }
  tiles_under(array, matrix).for_each_tile(matrix.stored, [&](Index i, Index j) {
    const View tile = matrix.view(i, j, matrix.home(i, j));
    const View theirs = shared_with(tile, array);
    const bool is_own = tile.space == cluster_->rank();
    if (!reads) {
      if (is_own) copy_entries(matrix.stored, theirs, shared_with(array, tile));
      return;
    }
    View packed = theirs;
    packed.data = message.data();
    packed.ld = packed.rows;
    if (is_own) copy_entries(matrix.stored, shared_with(array, tile), packed);
    cluster_->broadcast({packed.data, packed.bytes()}, tile.space);
    copy_entries(matrix.stored, packed, theirs);
  });
}

void ClusterPlacer::set_interrupt(const Interrupt& interrupt) {
  if (interrupt.is_armed()) throw InvalidArgument("the StarPU back end has no set_interrupt()");
}

Submitter& ClusterPlacer::submitter() { throw InvalidArgument("the StarPU back end has no Trace"); }

}  // namespace tilesolve::detail
