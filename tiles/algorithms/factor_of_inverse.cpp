#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

// With R A R = L L^H, the upper factor of inv(A) is R inv(L) R. The lower triangle of R A R lies
// across the diagonal from ours, and is seen through the adjoint, as is the result.
void factor_of_inverse(Flow& flow, const Block& a, Report& pivots) {
  const Block reversed = reverse(adjoint(a));
  potrf(flow, reversed, pivots);
  trtri(flow, Diag::NonUnit, reversed);
  flow.mark_as_cholesky();
}

}  // namespace tilesolve::detail::algorithms
