#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {
namespace {

// Brings some columns up to date with panel k.
void eliminate(Flow& flow, const Block& a, Index k, Range cols, bool urgent) {
  flow.urgent_if(urgent).trsm(Side::Left, Part::Lower, Diag::Unit, 1, a(k, k), a(k, cols));
  flow.urgent_if(urgent).gemm(-1, a(after(k), k), a(k, cols), 1, a(after(k), cols));
}

}  // namespace

void getrf(Flow& flow, const Block& a, const Block& ipiv, const Block& plan) {
  flow.begin_stage("GETRF");
  for (Index k = 0; k < a.diagonal_tiles(); ++k) {
    flow.urgent().getrf(ipiv(k, 0), a(from(k), k));
    flow.urgent().plan_swaps(ipiv(k, 0), plan(k, 0));

    // The next column is updated first, so that it can be factored during the rest.
    const Index next = k + 1;
    for (const Range cols : {Range(next), after(next)}) {
      const bool urgent = cols.begin == next;
      laswp_of_panel(flow, Direction::Forward, plan(k, 0), a(from(k), cols), urgent);
      eliminate(flow, a, k, cols, urgent);
    }
    flow.end_step();
  }

  // L's rows are swapped last, and as one step, so that a column on the host is fetched just once.
  flow.begin_stage("LASWP");
  for (Index k = 1; k < a.diagonal_tiles(); ++k) {
    laswp_of_panel(flow, Direction::Forward, plan(k, 0), a(from(k), before(k)));
  }
}

void getrf_without_pivoting(Flow& flow, const Block& a) {
  flow.begin_stage("GETRF");
  for (Index k = 0; k < a.diagonal_tiles(); ++k) {
    flow.urgent().getrf_without_pivoting(a(k, k));
    flow.urgent().trsm(Side::Right, Part::Upper, Diag::NonUnit, 1, a(k, k), a(after(k), k));
    eliminate(flow, a, k, k + 1, true);
    eliminate(flow, a, k, after(k + 1), false);
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
