#include "tiles/solvers/pivots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tiles/algorithms/general.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

void require_room_for_pivots(const Matrix& a, std::size_t count) {
  require_equal("the length of ipiv and the shorter side of A", static_cast<Index>(count),
                std::min(a.rows(), a.cols()));
}

void require_pivots(const Matrix& factors, std::span<const Index> ipiv) {
  require_room_for_pivots(factors, ipiv.size());
  for (Index row = 1; row <= std::ssize(ipiv); ++row) {
    if (ipiv[row - 1] >= row && ipiv[row - 1] <= factors.rows()) continue;
    throw InvalidArgument(
        fmt::format("entry {0} of ipiv is {1}, and must be from {0} to {2}: rows count from 1", row,
                    ipiv[row - 1], factors.rows()));
  }
}

Index count_swaps(std::span<const Index> ipiv) {
  Index swaps = 0;
  for (Index i = 0; i < std::ssize(ipiv); ++i) swaps += ipiv[i] == i + 1 ? 0 : 1;
  return swaps;
}

void swap_rows(Direction direction, std::span<const Index> ipiv, const Matrix& b,
               const Block& seen) {
  if (count_swaps(ipiv) == 0) return;
  const Index n = std::ssize(ipiv);
  std::vector<double> rows(n);
  std::ranges::transform(ipiv, rows.begin(),
                         [](Index row) { return static_cast<double>(row - 1); });
  const Matrix pivots = reals_for(b, n);
  const Matrix plan = reals_for(b, n);
  pivots.write(0, 0, n, 1, rows.data(), n);
  run_flow(b, [&](Flow& flow) {
    algorithms::plan_swaps(flow, block_of(pivots), block_of(plan));
    algorithms::laswp(flow, direction, block_of(plan), seen);
  });
}

}  // namespace tilesolve::detail
