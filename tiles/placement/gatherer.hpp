#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "tiles/core/task.hpp"
#include "tiles/placement/allocator.hpp"

namespace tilesolve::detail {

/// Gives a task on a panel the one plain array that it needs. Where the panel is not that already,
/// it is copied to a column on the owner of its first tile, and copied back afterwards.
class Gatherer {
 public:
  /// By matrix, whether it is seen transposed, and device.
  using Columns = std::map<std::tuple<const TiledMatrix*, bool, int>, std::shared_ptr<Storage>>;
  /// Whether each stored tile column will be one array on the device that uses it.
  using HasArrays = std::function<bool(const TiledMatrix&)>;

  Gatherer(Allocator& allocator, Grid grid) : allocator_(allocator), grid_(grid) {}

  std::vector<Task> with_panels_gathered(const std::vector<Task>& tasks,
                                         const HasArrays& has_arrays);

  /// The memory, which is in use until the tasks have finished.
  Columns release() { return std::exchange(columns_, {}); }

 private:
  Block stand_in_for(const Block& panel, int device);

  Allocator& allocator_;
  Grid grid_;
  Columns columns_;
};

}  // namespace tilesolve::detail
