#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void trsm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b) {
  if (side == Side::Right) {
    return trsm(flow, Side::Left, flipped(part), diag, alpha, transpose(a), transpose(b));
  }
  flow.begin_stage("TRSM");
  const bool forward = part == Part::Lower;
  for (Index step = 0; step < a.tile_rows(); ++step) {
    const Index k = forward ? step : a.tile_rows() - 1 - step;
    const Range unsolved = forward ? after(k) : before(k);
    const Scalar scale = step == 0 ? alpha : 1;
    flow.urgent().trsm(Side::Left, part, diag, scale, a(k, k), b(k, all));
    flow.gemm(-1, a(unsolved, k), b(k, all), scale, b(unsolved, all));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
