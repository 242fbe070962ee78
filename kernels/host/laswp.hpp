#pragma once

#include <algorithm>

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
  for (Index first = 0; first < top.op_cols(); first += tuning::host_swap_columns) {
    const Index end = std::min(first + tuning::host_swap_columns, top.op_cols());
    for (Index step = 0; step < plan.rows; ++step) {
      const Index i = call.operation.direction == Direction::Forward ? step : plan.rows - 1 - step;
      if (partner_in(call.last(), plan, i) < 0) continue;
      for (Index col = first; col < end; ++col) swap_entry<T>(plan, top, call.last(), i, col);
    }
  }
}

}  // namespace tilesolve::detail::host
