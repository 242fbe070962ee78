#pragma once

#include "kernels/entry.hpp"

// A panel's swaps are made one after another, and a row below the top tile may take part in
// several. Their plan has the same effect with each such row in one swap only: what the first would
// have put there waits in the top tile, and later swaps take it from that place. So the swaps
// within the top tile can all come first, and the rest are independent, whichever tiles they reach.

namespace tilesolve::detail {

/// The plan_swaps kernel, for one row.
TILESOLVE_HOST_DEVICE inline void plan_swap(Index top_end, const View& ipiv, const View& plan,
                                            Index i) {
  const Index pivot = at<Index>(ipiv, i, 0);
  Index earliest = i;
  if (pivot >= top_end) {
    for (Index j = i - 1; j >= 0; --j) earliest = at<Index>(ipiv, j, 0) == pivot ? j : earliest;
  }
  at<Index>(plan, i, 0) = earliest < i ? ipiv.first_row + earliest : pivot;
}

/// The row of `rows` with which the plan swaps row `i` of the top tile, or -1 if it is elsewhere.
TILESOLVE_HOST_DEVICE inline Index partner_in(const View& rows, const View& plan, Index i) {
  const Index partner = at<Index>(plan, i, 0) - rows.op_first_row();
  return partner >= 0 && partner < rows.op_rows() ? partner : -1;
}

/// Makes swap `i`, in one column, if it reaches `rows`.
template <class T>
TILESOLVE_HOST_DEVICE void swap_entry(const View& plan, const View& top, const View& rows, Index i,
                                      Index col) {
  const Index partner = partner_in(rows, plan, i);
  if (partner < 0) return;
  const T value = op_at<T>(top, i, col);
  op_at<T>(top, i, col) = op_at<T>(rows, partner, col);
  op_at<T>(rows, partner, col) = value;
}

}  // namespace tilesolve::detail
