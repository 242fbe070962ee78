#pragma once

#include <cmath>
#include <limits>

#include "kernels/entry.hpp"

// What LU and QR decide for one column, on the host and the GPU alike.

namespace tilesolve::detail {

/// The largest is the pivot. This is LAPACK's measure, so the pivots are LAPACK's too.
template <class T>
TILESOLVE_HOST_DEVICE double pivot_size(T value) {
  const Entry entry = to_entry(value);
  const double size = std::fabs(entry.real) + std::fabs(entry.imag);
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

/// I - tau v v^H, whose adjoint takes a column (alpha, x) to (beta, 0). v is (1, scale x).
struct Householder {
  /// The column must be scaled so that its largest entry was near 1. Then an x whose squares come
  /// near underflow is far below rounding, and counts as zero.
  TILESOLVE_HOST_DEVICE Householder(Entry alpha, double squares_of_x) : beta(alpha.real) {
    const bool x_counts = !(squares_of_x < 1e-280);
    if (!x_counts && alpha.imag == 0) return;
    const double length =
        x_counts ? std::sqrt(alpha.real * alpha.real + alpha.imag * alpha.imag + squares_of_x)
                 : magnitude(alpha);
    beta = -std::copysign(length, alpha.real);
    tau = {(beta - alpha.real) / beta, -alpha.imag / beta};
    if (!x_counts) return;
    const Entry head{alpha.real - beta, alpha.imag};
    const double size = head.real * head.real + head.imag * head.imag;
    scale = {head.real / size, -head.imag / size};
  }

  double beta;
  Entry tau{};
  Entry scale{};
};

}  // namespace tilesolve::detail
