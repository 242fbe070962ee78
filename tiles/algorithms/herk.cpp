#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void herk(Flow& flow, Symmetry symmetry, Scalar alpha, const Block& a, Scalar beta,
          const Block& c) {
  flow.begin_stage("HERK");
  flow.in_steps().herk(alpha, a, beta, c, symmetry);
}

}  // namespace tilesolve::detail::algorithms
