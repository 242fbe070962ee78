#pragma once

#include <starpu_mpi.h>

#include <map>
#include <span>
#include <vector>

#include "tiles/core/task.hpp"
#include "tiles/executors/starpu/ranks.hpp"
#include "tiles/executors/starpu/throttle.hpp"

namespace tilesolve::detail::starpu {

/// Keeps track of which ranks hold each tile of a flow, and sends it where it is needed. All ranks
/// make the same calls, and each does its own part of them. StarPU knows the tiles until finish().
///
/// A matrix that is fixed to a rank is a panel's buffer. It counts as one tile, a column high.
class Copies {
 public:
  /// Takes the memory that the other members need.
  Copies(std::span<const Task> tasks, const Ranks& ranks, Throttle& throttle);

  /// Announces a use in this step.
  void expect(const Operand& operand, int rank);
  /// Brings the tile to the rank, and returns how a task there is to access it.
  starpu_data_access_mode before_use(const Operand& operand, int rank, Urgency urgency);
  /// After that task has been submitted: drops the copies that are stale or needless, and sends the
  /// tile home after its last write in the step.
  void after_use(const Operand& operand, int rank, Urgency urgency);

  starpu_data_handle_t handle_of(const Block& block) { return handle_of(tile_of(block)); }
  /// Waits for the last sends.
  void finish();

  [[nodiscard]] std::size_t bytes_received() const { return bytes_received_; }

 private:
  static constexpr int nowhere = -1;

  struct Tile {
    View view{};
    starpu_mpi_tag_t tag = 0;
    int home = nowhere;
    starpu_data_handle_t handle = nullptr;
    /// The ranks that have its value. The first sends it to the others. That is its home, or its
    /// last writer if it has none or the step is to write it again.
    std::vector<int> holders{};
    /// In what is left of the step: all its uses, its writes, and its reads on this rank.
    Index uses = 0;
    Index writes = 0;
    Index own_reads = 0;
    /// This rank has memory for it, away from its home.
    bool has_copy = false;
    Throttle* throttle = nullptr;
  };

  void track(const TiledMatrix& matrix);
  Tile& tile_of(const Block& block);
  starpu_data_handle_t handle_of(Tile& tile);
  void bring(Tile& tile, int rank, Urgency urgency);
  void send_home(Tile& tile, Urgency urgency);
  void count_copy(Tile& tile);
  void drop_copy(Tile& tile);
  template <int ParityAtDrop>
  static void free_copy(void* argument);

  const Ranks& ranks_;
  Throttle& throttle_;
  std::map<const TiledMatrix*, std::vector<Tile>> tiles_;
  starpu_mpi_tag_t next_tag_ = 0;
  std::size_t bytes_received_ = 0;
};

}  // namespace tilesolve::detail::starpu
