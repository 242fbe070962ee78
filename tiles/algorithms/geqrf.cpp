#include "tiles/algorithms/block_reflector.hpp"
#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {

void geqrf(Flow& flow, const Block& a, const Block& tau, const Workspace& workspace) {
  flow.begin_stage("GEQRF");
  for (Index k = 0; k < a.diagonal_tiles(); ++k) {
    const auto work = [&](int number) {
      return workspace(BlockReflector::first_unused + number, tau(k, 0).rows(), a(k, k).cols());
    };
    flow.urgent().geqrf(tau(k, 0), work(0), work(1), a(from(k), k));

    // The next column is updated first, so that it can be factored during the rest.
    const Index next = k + 1;
    if (next == a.tile_cols()) break;
    const BlockReflector h(flow, Op::ConjTrans, a, tau, k, workspace);
    h.apply(a, next, true);
    h.apply(a, after(next));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
