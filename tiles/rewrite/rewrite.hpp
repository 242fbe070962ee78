#pragma once

#include <optional>
#include <vector>

#include "tiles/core/task.hpp"

// The step between an algorithm and a placer. It adds the tasks and temporaries that kernels need,
// and that an algorithm should not have to know of.

namespace tilesolve::detail {

/// A placer, as the rewriting sees it. What it hands out lasts until the tasks have finished.
class TemporaryAllocator {
 public:
  virtual ~TemporaryAllocator() = default;

  /// Whether each stored tile column will be one array on the device that uses it.
  [[nodiscard]] virtual bool has_columns_as_arrays(const TiledMatrix& matrix) const = 0;
  /// A matrix with this layout, of which each tile column is one array where `task` runs. The
  /// columns may all be the same memory.
  virtual const TiledMatrix& panel_buffer(const Task& task, const Layout& layout) = 0;
  /// Any matrix. The same arguments give the same one, and `number` only tells apart those of one
  /// layout.
  virtual const TiledMatrix& temporary(int number, const Layout& layout) = 0;
};

/// What a placer weighs, before it takes residues for a flow.
struct ResidueOffer {
  /// The one that the products write.
  const TiledMatrix* matrix;
  bool ends_with_trtri;
  int extra_moduli;
};

/// None if the flow has no product for which `requested` allows residues.
std::optional<ResidueOffer> offer_residues(const std::vector<Task>& tasks, Arithmetic requested);
/// The temporary in which the Cholesky family keeps the residues of such a matrix.
Layout records_for_cholesky(const TiledMatrix& matrix);

/// The same work, in which each panel is one plain array, and the products are in that arithmetic.
std::vector<Task> rewrite(std::vector<Task> tasks, Arithmetic arithmetic,
                          TemporaryAllocator& allocator);

}  // namespace tilesolve::detail
