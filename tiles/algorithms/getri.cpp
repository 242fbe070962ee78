#include "tiles/algorithms/algorithms.hpp"
#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {

// Inverts U, and solves X L = inv(U) from the last column to the first. Both steps solve from the
// right, so X A - I is small, as it is with LAPACK.
void getri(Flow& flow, const Block& a, const Workspace& workspace) {
  trtri(flow, Diag::NonUnit, reverse(a));

  flow.begin_stage("GETRI");
  for (Index k = a.tile_cols() - 1; k >= 0; --k) {
    // X's column takes the place of L's.
    const Block l = work_like(a, workspace, 0, a.rows(), a(k, k).cols());
    flow.geadd(Part::Full, a(from(k), k), 0, l(from(k), 0));
    flow.generate({.spares_diagonal = true}, Part::Lower, a(k, k));
    flow.generate({}, Part::Full, a(after(k), k));

    flow.gemm(-1, a(all, after(k)), l(after(k), 0), 1, a(all, k));
    flow.trsm(Side::Right, Part::Lower, Diag::Unit, 1, l(k, 0), a(all, k));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
