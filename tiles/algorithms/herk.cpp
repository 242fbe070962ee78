#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void herk(Flow& flow, Symmetry symmetry, Scalar alpha, const Block& a, Scalar beta,
          const Block& c) {
  flow.begin_stage("HERK");
  // With no columns in A, one step remains, which scales C.
  for (Index k = 0; k == 0 || k < a.tile_cols(); ++k) {
    flow.herk(alpha, a(all, k), k == 0 ? beta : 1, c, symmetry);
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
