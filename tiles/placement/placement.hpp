#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "tiles/core/executor.hpp"
#include "tiles/placement/allocator.hpp"
#include "tiles/placement/copier.hpp"
#include "tiles/placement/replicator.hpp"
#include "tiles/placement/tuning.hpp"
#include "tiles/rewrite/rewrite.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

struct PlacementOptions {
  Grid grid{};
  std::optional<std::size_t> device_memory{};
  GridFreedom freedom = GridFreedom::None;
  /// On a grid, how many steps early the urgent tasks are submitted.
  Index look_ahead = tuning::look_ahead;
};

enum class Transfer { IntoMatrix, OutOfMatrix };

/// Gives matrices their memory and tasks their devices, and adds the copies between the two.
/// Matrices and reports must outlive the wait() that follows their use.
class Placement : private TemporaryAllocator {
 public:
  Placement(Executor& executor, const PlacementOptions& options);

  std::shared_ptr<Storage> allocate(const Layout& layout) {
    return allocator_.allocate(layout, subgrids_.devices_for(layout));
  }
  std::shared_ptr<Storage> allocate_on_host(const Layout& layout) {
    return allocator_.allocate_on_host(layout);
  }
  std::shared_ptr<Storage> allocate_on_devices(const Layout& layout) {
    return allocator_.allocate_on_devices(layout, subgrids_.devices_for(layout));
  }
  std::shared_ptr<Storage> borrow(const Layout& layout, void* array, Index ld);

  /// The tasks of one flow. Returns the arithmetic that they take, which is never Auto.
  Arithmetic run(std::vector<Task> tasks, Arithmetic requested);

  /// Copies between a user's array and the block of `matrix` that it says it begins at.
  void transfer(const TiledMatrix& matrix, View array, Transfer direction);

  /// After a wait: the diagonal of a matrix that lies on the devices. It lasts until the next call.
  const std::byte* fetch_diagonal(const TiledMatrix& matrix);

  void wait();

  [[nodiscard]] const PlacementOptions& options() const { return options_; }
  /// The grid that a full matrix takes whose longer side is `n`.
  [[nodiscard]] Grid grid_for(Index n) const {
    return subgrids_.of(subgrids_.devices_for(n), Part::Full);
  }
  /// How many tile columns one call can span where the matrix lies, or 0.
  [[nodiscard]] Index slab_width_at_home(const TiledMatrix& matrix) const {
    return subgrids_.in_slabs(matrix.devices) && !matrix.on_host() ? matrix.slab_width : 0;
  }
  [[nodiscard]] Statistics statistics() const;
  Submitter& submitter() { return submitter_; }

 private:
  /// By matrix, whether it is seen transposed, and device.
  using PanelBuffers =
      std::map<std::tuple<const TiledMatrix*, bool, int>, std::shared_ptr<Storage>>;
  /// By number and layout.
  using Temporaries = std::map<std::pair<int, Layout>, std::shared_ptr<Storage>>;

  [[nodiscard]] bool has_columns_as_arrays(const TiledMatrix& matrix) const override;
  const TiledMatrix& panel_buffer(const Task& task, const Layout& layout) override;
  const TiledMatrix& temporary(int number, const Layout& layout) override;

  [[nodiscard]] int devices() const { return device_count(grid_); }
  [[nodiscard]] bool is_on_one_device(const TiledMatrix& matrix) const;

  void choose_grid(const std::vector<Task>& tasks);
  Arithmetic choose_arithmetic(const std::vector<Task>& tasks, Arithmetic requested);
  bool has_room_for_residues(const TiledMatrix& matrix, std::size_t workspaces);
  void run_at_home(const std::vector<Task>& tasks);
  void run_with_replicas(const std::vector<Task>& tasks, Arithmetic arithmetic);
  void add_device_copies(const std::vector<Task>& tasks);
  [[nodiscard]] Index slab_width_of(const TiledMatrix& matrix) const;
  [[nodiscard]] std::vector<Task> ordered(std::vector<Task> tasks, Arithmetic arithmetic) const;
  [[nodiscard]] Index window_for(const TiledMatrix& matrix) const;

  Executor& executor_;
  PlacementOptions options_;
  Subgrids subgrids_;
  /// Of the latest flow.
  Grid grid_;
  Memory memory_;
  Memory::Allocation diagonal_{};
  Submitter submitter_;
  Copier copier_;
  std::vector<SlotPool> pools_;
  Allocator allocator_;
  DeviceCopies device_copies_;
  PanelBuffers panel_buffers_;
  Temporaries temporaries_;
};

}  // namespace tilesolve::detail
