#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void potrf(Flow& flow, const Block& a, Report& pivots) {
  flow.begin_stage("POTRF");
  for (Index k = 0; k < a.tile_rows(); ++k) {
    flow.urgent().potrf(a(k, k), pivots);
    flow.urgent().trsm(Side::Right, Part::Upper, Diag::NonUnit, 1, adjoint(a(k, k)),
                       a(after(k), k));

    // The next column is updated first, so that it can be factored during the rest. Its gemm is not
    // urgent, or it would hold up the diagonal tile, which takes longer.
    const Index next = k + 1;
    flow.urgent().herk(-1, a(next, k), 1, a(next, next));
    flow.gemm(-1, a(after(next), k), adjoint(a(next, k)), 1, a(after(next), next));
    flow.herk(-1, a(after(next), k), 1, a(after(next), after(next)));
    flow.end_step();
  }
  flow.mark_as_cholesky();
}

}  // namespace tilesolve::detail::algorithms
