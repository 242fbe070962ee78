#pragma once

#include <starpu_mpi.h>

#include <map>
#include <span>
#include <vector>

#include "tiles/executors/starpu/codelet.hpp"
#include "tiles/executors/starpu/ranks.hpp"

namespace tilesolve::detail::starpu {

/// How many bytes of other ranks' tiles one step of these tasks may read on a rank.
std::size_t bytes_read_in_a_step(std::span<const Task> tasks, Grid grid);

/// Gives one flow to StarPU-MPI, tile by tile. Every rank goes through all of it, and tells StarPU
/// of the tasks that it runs or has a tile for. StarPU knows the tiles only during run().
class Submission {
 public:
  /// Takes the memory that run() needs, and involves no other rank.
  Submission(std::span<const Task> tasks, const Ranks& ranks, FlowState& state);

  /// Returns when this rank's tiles are final and at home. A kernel's failure is left in the
  /// FlowState. No exception could be survived here, with the other ranks waiting for this one's
  /// tiles.
  FlowCost run() noexcept;

  /// The flow's reports, in an order that all ranks share, and this rank's part of each.
  [[nodiscard]] const std::vector<Report*>& reports() const { return totals_; }
  [[nodiscard]] std::vector<Report> own_reports() const;

 private:
  struct Tile {
    starpu_data_handle_t handle = nullptr;
    /// By ranks other than its owner, in what is left of the step.
    Index remote_reads = 0;
    /// This rank has sent or received it since the last flush.
    bool is_cached = false;
    /// What a received copy takes; 0 on the owner.
    std::size_t copy_bytes = 0;
    Throttle* throttle = nullptr;
  };
  struct Tiles {
    starpu_mpi_tag_t first_tag;
    std::vector<Tile> tiles;
  };
  struct PartialReport {
    std::size_t total;
    Report report;
  };

  void track(const Task& task);
  void submit_step(std::span<const Task> step);
  void submit(const Task& piece);
  void insert(const Task& piece, int runner);
  Tile& tile_of(const Block& block);
  starpu_data_handle_t handle_of(const Block& block);
  void flush(Tile& tile);
  [[nodiscard]] std::size_t number_of(const Report* total) const;

  std::span<const Task> tasks_;
  const Ranks& ranks_;
  FlowState& state_;
  std::map<const TiledMatrix*, Tiles> matrices_;
  std::vector<Report*> totals_;
  // A slot for each task, so that sums do not depend on the order in which tasks end.
  std::vector<PartialReport> partial_reports_;
  std::size_t partial_reports_used_ = 0;
  FlowCost cost_;
};

}  // namespace tilesolve::detail::starpu
