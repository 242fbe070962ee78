#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void gemm(Flow& flow, Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c) {
  flow.begin_stage("GEMM");
  flow.in_steps().gemm(alpha, a, b, beta, c);
}

}  // namespace tilesolve::detail::algorithms
