#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void trmm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b) {
  if (side == Side::Right) {
    return trmm(flow, Side::Left, flipped(part), diag, alpha, transpose(a), transpose(b));
  }
  if (part == Part::Lower) {
    return trmm(flow, Side::Left, Part::Upper, diag, alpha, reverse(a), reverse(b));
  }
  flow.begin_stage("TRMM");
  for (Index k = 0; k < a.tile_rows(); ++k) {
    flow.gemm(alpha, a(before(k), k), b(k, all), 1, b(before(k), all));
    flow.trmm(Side::Left, Part::Upper, diag, alpha, a(k, k), b(k, all));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
