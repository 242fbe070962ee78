#include "tiles/algorithms/algorithms.hpp"
#include "tiles/algorithms/block_reflector.hpp"
#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {

// Q is the product of the panels' reflectors, from the first to the last.
void unmqr(Flow& flow, Op op, const Block& a, const Block& tau, const Block& c,
           const Workspace& workspace) {
  flow.begin_stage("UNMQR");
  const Index panels = tau.tile_rows();
  for (Index step = 0; step < panels; ++step) {
    const Index k = op == Op::NoTrans ? panels - 1 - step : step;
    BlockReflector(flow, op, a, tau, k, workspace).apply(c, all);
    flow.end_step();
  }
}

// Q I, where panel k leaves the columns before its own as they are.
void ungqr(Flow& flow, const Block& a, const Block& tau, const Block& c,
           const Workspace& workspace) {
  generate(flow, {.shift = 1}, Part::Full, c);
  flow.begin_stage("UNGQR");
  for (Index k = std::min(tau.tile_rows(), c.tile_cols()) - 1; k >= 0; --k) {
    BlockReflector(flow, Op::NoTrans, a, tau, k, workspace).apply(c, from(k));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
