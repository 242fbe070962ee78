#include "tiles/solvers/pivots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tiles/algorithms/general.hpp"
#include "tiles/core/ipiv.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

void require_room_for_pivots(const Matrix& a, std::size_t count) {
  require_equal("the length of ipiv and the shorter side of A", static_cast<Index>(count),
                std::min(a.rows(), a.cols()));
}

void require_pivots(const Matrix& factors, std::span<const Index> ipiv) {
  require_room_for_pivots(factors, ipiv.size());
  if (const auto row = first_invalid_pivot(ipiv, factors.rows())) {
    throw InvalidArgument(
        fmt::format("entry {0} of ipiv is {1}, and must be from {0} to {2}: rows count from 1",
                    *row, ipiv[*row - 1], factors.rows()));
  }
}

Singular bad_pivot(Index column, bool is_zero, const char* hint) {
  if (is_zero) {
    return {fmt::format("the matrix is singular{}: the pivot of column {} is exactly zero", hint,
                        column),
            column};
  }
  return {fmt::format("the pivot of column {} is not finite: the matrix holds a NaN or an "
                      "infinity, or its factors overflow",
                      column),
          column};
}

TiledPivots::TiledPivots(const Matrix& model, Index count)
    : column_(allocate_matrix(model.context(), count, 1, ElementType::Index, Part::Full,
                              model.tile_size())) {}

Block TiledPivots::block() const { return block_of(column_); }

void TiledPivots::set_from(std::span<const Index> ipiv) const {
  std::vector<Index> rows(ipiv.begin(), ipiv.end());
  for (Index& row : rows) --row;
  transfer(rows, Transfer::IntoMatrix);
}

void TiledPivots::copy_to(std::span<Index> ipiv) const {
  std::vector<Index> rows(ipiv.size());  // the caller's stay as they are if this throws
  transfer(rows, Transfer::OutOfMatrix);
  std::ranges::transform(rows, ipiv.begin(), [](Index row) { return row + 1; });
}

void TiledPivots::transfer(std::span<Index> rows, Transfer direction) const {
  const View array{.data = reinterpret_cast<std::byte*>(rows.data()),
                   .ld = column_.rows(),
                   .rows = column_.rows(),
                   .cols = 1,
                   .type = ElementType::Index};
  engine_of(column_).transfer(storage_of(column_), array, direction);
}

Index count_swaps(std::span<const Index> ipiv) {
  Index swaps = 0;
  for (Index i = 0; i < std::ssize(ipiv); ++i) swaps += ipiv[i] == i + 1 ? 0 : 1;
  return swaps;
}

void swap_rows(Direction direction, std::span<const Index> ipiv, const Matrix& b,
               const Block& seen) {
  if (count_swaps(ipiv) == 0) return;
  const TiledPivots pivots(b, std::ssize(ipiv));
  const TiledPivots plan(b, std::ssize(ipiv));
  pivots.set_from(ipiv);
  run_flow(b, [&](Flow& flow) {
    algorithms::plan_swaps(flow, pivots.block(), plan.block());
    algorithms::laswp(flow, direction, plan.block(), seen);
  });
}

}  // namespace tilesolve::detail
