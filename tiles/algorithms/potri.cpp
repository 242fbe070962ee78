#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void potri(Flow& flow, const Block& a, Report& diagonal) {
  trtri(flow, Diag::NonUnit, a);
  lauum(flow, a);
  // Each diagonal entry sums the squares of a column of inv(L), so any overflow or NaN shows there.
  scan_diagonal(flow, a, diagonal);
  flow.mark_as_cholesky();
}

void invert(Flow& flow, const Block& a, Report& pivots, Report& diagonal) {
  potrf(flow, a, pivots);
  potri(flow, a, diagonal);
}

}  // namespace tilesolve::detail::algorithms
