#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void gemm(Flow& flow, Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c) {
  flow.begin_stage("GEMM");
  // With no columns in A, one step remains, which scales C.
  for (Index k = 0; k == 0 || k < a.tile_cols(); ++k) {
    flow.gemm(alpha, a(all, k), b(k, all), k == 0 ? beta : 1, c);
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
