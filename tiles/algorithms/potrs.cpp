#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void potrs(Flow& flow, const Block& factor, const Block& b) {
  trsm(flow, Side::Left, Part::Lower, Diag::NonUnit, 1, factor, b);
  trsm(flow, Side::Left, Part::Upper, Diag::NonUnit, 1, adjoint(factor), b);
}

}  // namespace tilesolve::detail::algorithms
