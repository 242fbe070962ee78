#pragma once

#include <starpu_mpi.h>

#include <functional>
#include <span>
#include <vector>

#include "tiles/executors/starpu/codelet.hpp"
#include "tiles/executors/starpu/copies.hpp"
#include "tiles/executors/starpu/ranks.hpp"

namespace tilesolve::detail::starpu {

/// What one step may take on a rank, beside its own tiles.
struct StepBytes {
  std::size_t copies = 0;
  std::size_t panel = 0;
};
StepBytes bytes_of_a_step(std::span<const Task> tasks, Grid grid);

/// Gives one flow to StarPU-MPI, tile by tile. Every rank goes through all of it, and tells StarPU
/// of the tasks that it runs, and of the tiles that it sends or receives.
class Submission {
 public:
  /// Takes the memory that run() needs, and involves no other rank.
  Submission(std::span<const Task> tasks, Grid grid, const Ranks& ranks, FlowState& state);

  /// Returns when this rank's tiles are final and at home. A kernel's failure is left in the
  /// FlowState. No exception could be survived here, with the other ranks waiting for this one's
  /// tiles.
  FlowCost run() noexcept;

  /// The flow's reports, in an order that all ranks share, and this rank's part of each.
  [[nodiscard]] const std::vector<Report*>& reports() const { return totals_; }
  [[nodiscard]] std::vector<Report> own_reports() const;

 private:
  struct PartialReport {
    std::size_t total;
    Report report;
  };

  void for_each_piece(std::span<const Task> tasks,
                      const std::function<void(const Task&)>& visit) const;
  void submit_step(std::span<const Task> step);
  void submit(const Task& piece);
  void insert(const Task& piece, std::span<starpu_data_descr> buffers);
  [[nodiscard]] std::size_t number_of(const Report* total) const;

  std::span<const Task> tasks_;
  Grid grid_;
  const Ranks& ranks_;
  FlowState& state_;
  Copies copies_;
  std::vector<Report*> totals_;
  // A slot for each task, so that sums do not depend on the order in which tasks end.
  std::vector<PartialReport> partial_reports_;
  std::size_t partial_reports_used_ = 0;
  Index own_tasks_ = 0;
};

}  // namespace tilesolve::detail::starpu
