#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void scan_diagonal(Flow& flow, const Block& a, Report& diagonal) {
  for (Index k = 0; k < a.tile_rows(); ++k)
    flow.prompt().scan_diagonal(Part::Lower, a(k, k), diagonal);
}

}  // namespace tilesolve::detail::algorithms
