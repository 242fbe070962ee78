#pragma once

#include <cstddef>
#include <vector>

#include "tiles/runtime/placer.hpp"

namespace tilesolve::detail {

/// In a Brownian covariance, the rows of a panel are exactly parallel. So its products share one
/// rounding error, which cancellation magnifies. Native sums often have none there: k squares of a
/// rounded root of 3 add up to exactly 3k, and their exact sum does not.
class ResidueGuard {
 public:
  /// Returns the arithmetic to ask of the placer. For such a matrix `auto` is native, and forced
  /// residues leave POTRF native and take more moduli after it. If a Cholesky flow may take
  /// residues, this waits for earlier work, to read a sample of the matrix.
  Arithmetic apply(Placer& placer, std::vector<Task>& tasks, Arithmetic requested);

 private:
  using Row = std::vector<double>;

  bool has_parallel_rows(Placer& placer, const Task& task);
  /// The magnitudes in a block of the lower triangle, or of the upper one's transpose.
  std::vector<Row> read(Placer& placer, const Task& task, Range rows, Range cols);

  /// Outlives the copies into it, if reading throws.
  std::vector<std::byte> sample_;
};

}  // namespace tilesolve::detail
