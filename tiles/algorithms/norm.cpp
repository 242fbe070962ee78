#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void infinity_norm(Flow& flow, Part part, const Block& a, const Block& sums, Report& norm) {
  flow.begin_stage("NORM");
  flow.generate({Pattern::Kind::zero}, Part::Full, sums);
  for (Index k = 0; k < a.tile_cols(); ++k) {
    if (part == Part::Full) {
      flow.abs_row_sums(Part::Full, a(all, k), sums);
    } else {
      flow.abs_row_sums(Part::Lower, a(k, k), sums(k, 0));
      flow.abs_row_sums(Part::Full, a(after(k), k), sums(after(k), 0));
      flow.abs_row_sums(Part::Full, adjoint(a(after(k), k)), sums(k, 0));
    }
    flow.end_step();
  }
  flow.max_abs(Part::Full, sums, norm);
}

}  // namespace tilesolve::detail::algorithms
