#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "kernels/swaps.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::host {

inline void plan_swaps(const Operation& operation, const View& ipiv, const View& plan) {
  for (Index i = 0; i < plan.rows; ++i) plan_swap(operation.top_end, ipiv, plan, i);
}

/// A row of the top tile, and its partner.
using Swap = std::pair<Index, Index>;

template <Element T>
void swap_rows(std::span<const Swap> swaps, const View& top, const View& rows) {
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

/// Lists the swaps a few at a time, since a kernel must not allocate.
template <Element T>
void laswp(const Call& call) {
  const View& plan = call.operands[0];
  std::array<Swap, tuning::host_swaps_at_once> swaps;
  for (Index step = 0; step < plan.rows;) {
    std::size_t count = 0;
    for (; step < plan.rows && count < swaps.size(); ++step) {
      const Index i = call.operation.direction == Direction::Forward ? step : plan.rows - 1 - step;
      if (const Index partner = partner_in(call.last(), plan, i); partner >= 0)
        swaps[count++] = {i, partner};
    }
    if (count > 0) swap_rows<T>({swaps.data(), count}, call.operands[1], call.last());
  }
}

}  // namespace tilesolve::detail::host
