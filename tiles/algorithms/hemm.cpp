#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {

void hemm(Flow& flow, Symmetry symmetry, Side side, Scalar alpha, const Block& a, const Block& b,
          Scalar beta, const Block& c) {
  if (side == Side::Right) {
    const auto reflected = [&](Scalar x) {
      return symmetry == Symmetry::Hermitian ? std::conj(x) : x;
    };
    return hemm(flow, symmetry, Side::Left, reflected(alpha), a, reflect(symmetry, b),
                reflected(beta), reflect(symmetry, c));
  }
  flow.begin_stage("HEMM");
  for (Index k = 0; k < a.tile_rows(); ++k) {
    const Scalar scale = k == 0 ? beta : 1;
    flow.hemm(alpha, a(k, k), b(k, all), scale, c(k, all), symmetry);
    flow.gemm(alpha, a(after(k), k), b(k, all), scale, c(after(k), all));
    flow.gemm(alpha, reflect(symmetry, a(after(k), k)), b(after(k), all), 1, c(k, all));
    flow.end_step();
  }
}

}  // namespace tilesolve::detail::algorithms
