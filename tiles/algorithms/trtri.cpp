#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

// Solves X L = I from the last column to the first, with every solve from the right. That makes
// X L - I small, which is the residual that X^H X needs (Du Croz and Higham, 1992). The forward
// order would overlap better with POTRF, but it loses two digits on ill-conditioned matrices, and
// so does solving for row k where this multiplies.
void trtri(Flow& flow, Diag diag, const Block& a) {
  flow.begin_stage("TRTRI");
  for (Index k = a.tile_rows() - 1; k >= 0; --k) {
    flow.urgent().trsm(Side::Right, Part::Lower, diag, 1, a(k, k), a(after(k), k));
    flow.urgent().trtri(diag, a(k, k));

    // The next column is updated first, so that it can be solved during the rest.
    const Index next = k - 1;
    flow.gemm(-1, a(after(k), k), a(k, next), 1, a(after(k), next));
    flow.urgent().trmm(Side::Left, Part::Lower, diag, -1, a(k, k), a(k, next));

    // Row k + 1 is apart because the last step is still multiplying it.
    for (const Range rows : {after(k + 1), Range(k + 1)}) {
      flow.gemm(-1, a(rows, k), a(k, before(next)), 1, a(rows, before(next)));
    }
    flow.trmm(Side::Left, Part::Lower, diag, -1, a(k, k), a(k, before(next)));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
