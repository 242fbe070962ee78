#pragma once

#include <vector>

#include "tilesolve/types.hpp"

// Judges results by CBLAS or plain loops, in double precision or better, so that no routine of ours
// judges itself.

namespace tilesolve::testing {

/// In Frobenius norms.
struct Residuals {
  double factor;   ///< |A - L L^H| / |A|, with no rounding error that matters
  double inverse;  ///< |I - A X| / (|A| |X|)
};

/// All three are n x n and column-major. A is whole, and L and X are read in their lower triangles.
template <Element T>
Residuals residuals_of(Index n, const std::vector<T>& a, const std::vector<T>& factor,
                       const std::vector<T>& inverse);

/// The diagonal of the inverse of the n x n positive definite A, by Cholesky's method in long
/// double.
template <Element T>
std::vector<long double> precise_inverse_diagonal(Index n, const std::vector<T>& a);

}  // namespace tilesolve::testing
