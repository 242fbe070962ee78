#pragma once

#include <cmath>

#include "kernels/number.hpp"
#include "tiles/core/batch_call.hpp"

// How one entry of a batch's matrix is checked, on the host and the GPU.

namespace tilesolve::detail::batch {

/// The scale of a row and its column, given their diagonal entry.
template <class T>
TILESOLVE_HOST_DEVICE RealOf<T> scale_of(T diagonal) {
  const RealOf<T> size = std::fabs(real_part(diagonal));
  return size == 0 ? 1 : std::sqrt(size);
}

/// For entries (i, j) and (j, i). `scale` is the product of their row's and their column's.
template <class T>
TILESOLVE_HOST_DEVICE bool is_plainly_flawless(T below, T above, RealOf<T> scale,
                                               RealOf<T> tolerance) {
  return taxicab(below - conjugate(above)) < tolerance * scale;
}
template <class T>
TILESOLVE_HOST_DEVICE Flaw flaw_of_pair(T below, T above, RealOf<T> scale, RealOf<T> tolerance) {
  if (is_plainly_flawless(below, above, scale, tolerance)) return Flaw::none;
  if (!is_finite(below) || !is_finite(above)) return Flaw::not_finite;
  // An entry is the larger only if the matrix is indefinite, which has an error of its own.
  const double size = std::fmax(static_cast<double>(scale), magnitude_of(below));
  return magnitude_of(below - conjugate(above)) / size > tolerance ? Flaw::asymmetry : Flaw::none;
}

/// Of a Cholesky factor's diagonal entry, or of its reciprocal.
template <class R>
TILESOLVE_HOST_DEVICE bool is_good_root(R root) {
  return root > 0 && std::isfinite(root);
}

/// `scale` is the root of the diagonal entry that the pivot began as.
template <class R>
constexpr bool is_small_root(const BatchCall& call, R root, R scale) {
  const R share = root / scale;
  return share * share < static_cast<R>(call.small_pivot);
}

}  // namespace tilesolve::detail::batch
