#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "tiles/executors/starpu/module.hpp"
#include "tiles/rewrite/rewrite.hpp"
#include "tiles/runtime/placer.hpp"
#include "tilesolve/block_cyclic.hpp"

namespace tilesolve::detail {

/// Gives each rank its tiles, in host memory. StarPU does all the rest of Placement's work.
/// A flow is finished when run() returns, so nothing is left to wait for, and a rank that unwinds
/// alone makes no collective call in a destructor.
class ClusterPlacer final : public Placer, private TemporaryAllocator {
 public:
  ClusterPlacer(std::shared_ptr<Cluster> cluster, Grid grid, GridOrder order);

  [[nodiscard]] Cluster& cluster() const { return *cluster_; }

  [[nodiscard]] Grid grid() const override { return grid_; }
  [[nodiscard]] Index tile_size_for(Index n, ElementType type) const override;

  std::shared_ptr<Storage> allocate(const Layout& layout) override;
  std::shared_ptr<Storage> allocate_on_host(const Layout& layout) override {
    return allocate(layout);
  }
  std::shared_ptr<Storage> allocate_on_devices(const Layout& layout) override {
    return allocate(layout);
  }
  std::shared_ptr<Storage> borrow(const Layout& layout, void* array, Index ld) override;
  /// `array` is this rank's part, and the first tile is in that row and column of the grid.
  /// Involves no other rank.
  [[nodiscard]] std::shared_ptr<Storage> borrow_block_cyclic(const Layout& layout, void* array,
                                                             Index ld, int first_row,
                                                             int first_col) const;
  [[nodiscard]] Index slab_width_at_home(const TiledMatrix& /*matrix*/) const override { return 0; }

  [[nodiscard]] bool gains_from_residues(const ResidueOffer& offer) const override;
  Arithmetic run(std::vector<Task> tasks, Arithmetic requested) override;
  /// Each rank takes from the array what is its own, by itself. Or all ranks get all of the block.
  void transfer(const TiledMatrix& matrix, const View& array, Transfer direction) override;
  void wait() override {}

  void set_stream(void* /*cuda_stream*/) override {}
  void set_interrupt(const Interrupt& interrupt) override;
  Submitter& submitter() override;
  [[nodiscard]] Statistics statistics() const override { return statistics_; }
  [[nodiscard]] double completed_flops() const override { return flops_; }

 private:
  [[nodiscard]] bool has_columns_as_arrays(const TiledMatrix& /*matrix*/) const override {
    return false;
  }
  const TiledMatrix& panel_buffer(const Task& task, const Layout& layout) override;
  const TiledMatrix& temporary(int number, const Layout& layout) override;

  /// Has no memory: StarPU finds that where a tile is made.
  const TiledMatrix& transient(const Layout& layout, std::optional<int> rank, int number = 0);

  [[nodiscard]] int rank_at(Index row, Index col) const;
  void assign_owners(TiledMatrix& storage, const Layout& layout, int first_row,
                     int first_col) const;

  std::shared_ptr<Cluster> cluster_;
  Grid grid_;
  GridOrder order_;
  std::vector<std::size_t> held_bytes_;  // by each rank, in matrices of ours
  std::map<std::tuple<Layout, std::optional<int>, int>, TiledMatrix> transients_;
  Statistics statistics_;
  std::atomic<double> flops_ = 0;
};

}  // namespace tilesolve::detail
