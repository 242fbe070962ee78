#pragma once

#include <cmath>

#include "kernels/number.hpp"
#include "kernels/strided.hpp"
#include "tiles/core/batch_call.hpp"

// What the diagonal of an LU factorization tells, on the host and the GPU.

namespace tilesolve::detail::batch {

struct LuPivots {
  /// Its column is 1 if the pivot is zero, and 0 if it is not finite.
  Failure failure{};
  bool has_zero = false;
  /// Beside those before it, or beside its column's entry in the top row.
  bool has_small = false;
};

template <class T>
TILESOLVE_HOST_DEVICE LuPivots scan_pivots(const BatchCall& call, const Strided<T>& lu) {
  LuPivots found;
  double largest = 0;
  for (int j = 0; j < lu.cols; ++j) {
    const double size = magnitude_of(lu(j, j));
    if (size == 0 && call.routine == BatchRoutine::LogDeterminant) return {.has_zero = true};
    if (size == 0 || !std::isfinite(size)) return {Failure::of(Flaw::pivot, j, size == 0 ? 1 : 0)};
    found.has_small |= size < call.small_pivot * std::fmax(largest, magnitude_of(lu(0, j)));
    largest = std::fmax(largest, size);
  }
  return found;
}

/// `ipiv` counts from `first_row`.
template <class T, class Row>
TILESOLVE_HOST_DEVICE void write_determinant(const Strided<T>& lu, const LuPivots& pivots,
                                             const Row* ipiv, Row first_row,
                                             const Strided<T>& result) {
  Cartesian<double> sign = 1;
  double logarithm = 0;
  for (int j = 0; j < lu.cols && !pivots.has_zero; ++j) {
    const Entry pivot = to_entry(lu(j, j));
    const double size = magnitude(pivot);
    sign = sign * (Cartesian(pivot.real, pivot.imag) / (ipiv[j] == first_row + j ? size : -size));
    logarithm += std::log(size);
  }
  sign = pivots.has_zero ? 0 : sign / magnitude_of(sign);
  result(0, 0) = from_parts<T>(sign.re + 0, sign.im + 0);  // the sum clears a minus from a zero
  result(1, 0) = from_parts<T>(pivots.has_zero ? -HUGE_VAL : logarithm, 0);
}

}  // namespace tilesolve::detail::batch
