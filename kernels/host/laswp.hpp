#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/swaps.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::host {

inline void plan_swaps(const Operation& operation, const View& ipiv, const View& plan) {
  for (Index i = 0; i < plan.rows; ++i) plan_swap(operation.top_end, ipiv, plan, i);
}

template <Element T>
void laswp(const Call& call) {
  const View& plan = call.operands[0];
  const View& top = call.operands[1];
  const View& rows = call.last();
  std::vector<std::pair<Index, Index>> swaps;
  for (Index i = 0; i < plan.rows; ++i) {
    if (const Index partner = partner_in(rows, plan, i); partner >= 0)
      swaps.emplace_back(i, partner);
  }
  if (call.operation.direction == Direction::Backward) std::ranges::reverse(swaps);
  // The inner loop runs down the stored columns, since a row's entries each have a cache line.
  if (top.op != Op::NoTrans) {
    for (const auto& [i, partner] : swaps)
      std::swap_ranges(&at<T>(top, 0, i), &at<T>(top, 0, i) + top.rows, &at<T>(rows, 0, partner));
    return;
  }
  for (Index col = 0; col < top.cols; ++col) {
    T* const upper = &at<T>(top, 0, col);
    T* const lower = &at<T>(rows, 0, col);
    const T* const ahead = &at<T>(rows, 0, std::min(col + tuning::host_swap_lead, top.cols - 1));
    for (const auto& [i, partner] : swaps) {
      __builtin_prefetch(ahead + partner, 1);
      std::swap(upper[i], lower[partner]);
    }
  }
}

}  // namespace tilesolve::detail::host
