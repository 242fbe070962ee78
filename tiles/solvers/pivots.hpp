#pragma once

#include <cstddef>
#include <span>

#include "tiles/core/block.hpp"
#include "tiles/runtime/engine.hpp"
#include "tilesolve/matrix.hpp"

// The caller's `ipiv`, which is on the host and counts from 1.

namespace tilesolve::detail {

/// These two throw InvalidArgument. The second takes only what getrf could have given.
void require_room_for_pivots(const Matrix& a, std::size_t count);
void require_pivots(const Matrix& factors, std::span<const Index> ipiv);

/// For an LU pivot that is zero or not finite. `hint` names another possible cause of a zero.
Singular bad_pivot(Index column, bool is_zero, const char* hint = "");

/// Row numbers as the kernels take them: in tiles like the model's, and counted from 0.
class TiledPivots {
 public:
  TiledPivots(const Matrix& model, Index count);

  [[nodiscard]] Block block() const;
  /// These two wait.
  void set_from(std::span<const Index> ipiv) const;
  void copy_to(std::span<Index> ipiv) const;

 private:
  void transfer(std::span<Index> rows, Transfer direction) const;

  Matrix column_;
};

Index count_swaps(std::span<const Index> ipiv);

/// Makes the swaps, or undoes them, on the rows of `seen`: B, or its transpose.
void swap_rows(Direction direction, std::span<const Index> ipiv, const Matrix& b,
               const Block& seen);

}  // namespace tilesolve::detail
