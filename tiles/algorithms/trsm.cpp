#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void trsm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b) {
  if (side == Side::Right) {
    return trsm(flow, Side::Left, flipped(part), diag, alpha, transpose(a), transpose(b));
  }
  if (part == Part::Upper) {
    return trsm(flow, Side::Left, Part::Lower, diag, alpha, reverse(a), reverse(b));
  }
  flow.begin_stage("TRSM");
  for (Index k = 0; k < a.tile_rows(); ++k) {
    const Scalar scale = k == 0 ? alpha : 1;
    flow.urgent().trsm(Side::Left, Part::Lower, diag, scale, a(k, k), b(k, all));

    // The next row is updated first, so that it can be solved during the rest.
    const Index next = k + 1;
    flow.urgent().gemm(-1, a(next, k), b(k, all), scale, b(next, all));
    flow.gemm(-1, a(after(next), k), b(k, all), scale, b(after(next), all));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
