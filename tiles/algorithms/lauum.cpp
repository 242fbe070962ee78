#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void lauum(Flow& flow, const Block& a) {
  flow.begin_stage("LAUUM");
  for (Index k = 0; k < a.tile_rows(); ++k) {
    // Row k - 1 is apart because the last step is still multiplying it.
    const Index last = k - 1;
    flow.herk(1, adjoint(a(k, before(last))), 1, a(before(last), before(last)));
    flow.gemm(1, adjoint(a(k, last)), a(k, before(last)), 1, a(last, before(last)));
    flow.herk(1, adjoint(a(k, last)), 1, a(last, last));

    flow.high_priority().trmm(Side::Left, Part::Upper, Diag::NonUnit, 1, adjoint(a(k, k)),
                              a(k, before(k)));
    flow.high_priority().lauum(a(k, k));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
