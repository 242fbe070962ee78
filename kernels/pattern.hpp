#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/entry.hpp"

// The formulas of generated matrices, shared by the host and the GPU. An entry depends on its
// indices alone, so any device can make any tile.

namespace tilesolve::detail {

/// The finalizer of SplitMix64.
TILESOLVE_HOST_DEVICE inline std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// In [0, 1).
TILESOLVE_HOST_DEVICE inline double uniform(std::uint64_t seed, Index i, Index j) {
  return static_cast<double>(scramble(scramble(scramble(seed) + i) + j) >> 11U) * 0x1p-53;
}

TILESOLVE_HOST_DEVICE inline Entry formula(Pattern::Kind kind, Index i, Index j) {
  enum Seed : std::uint64_t { real_parts = 1, imaginary_parts, points, signs };
  const Index low = i < j ? i : j;
  const Index high = i < j ? j : i;
  switch (kind) {
    case Pattern::Kind::not_a_number:
      return {std::numeric_limits<double>::quiet_NaN()};
    case Pattern::Kind::signs:
      return {uniform(signs, i, j) < 0.5 ? -1.0 : 1.0};
    case Pattern::Kind::hilbert:
      return {1 / static_cast<double>(i + j + 1)};
    case Pattern::Kind::random: {
      const double imag = i == j ? 0 : uniform(imaginary_parts, high, low) - 0.5;
      return {uniform(real_parts, high, low) - 0.5, i > j ? imag : -imag};
    }
    case Pattern::Kind::general:
      return {uniform(real_parts, i, j) - 0.5, uniform(imaginary_parts, i, j) - 0.5};
    case Pattern::Kind::kernel: {
      constexpr double width = 0.2;
      const double dx = uniform(points, high, 0) - uniform(points, low, 0);
      const double dy = uniform(points, high, 1) - uniform(points, low, 1);
      return {std::exp(-(dx * dx + dy * dy) / (2 * width * width))};
    }
    case Pattern::Kind::min:
      return {static_cast<double>(low + 1)};
    default:
      return {};
  }
}

/// The value for row i and column j of the target.
TILESOLVE_HOST_DEVICE inline Entry entry_of(const Pattern& pattern, Index i, Index j) {
  const Index row = pattern.first_row + (pattern.transposed ? j : i);
  const Index col = pattern.first_col + (pattern.transposed ? i : j);
  if (pattern.kind == Pattern::Kind::constant)
    return row == col ? pattern.diagonal : pattern.off_diagonal;
  Entry entry = formula(pattern.kind, row, col);
  if (row == col) entry.real += pattern.shift;
  return entry;
}

/// The generate kernel, for one entry.
template <class T>
TILESOLVE_HOST_DEVICE void generate_entry(const Pattern& pattern, double beta, const View& a,
                                          Index i, Index j) {
  if (pattern.spares_diagonal && a.first_row + i == a.first_col + j) return;
  update(at<T>(a, i, j), entry_of(pattern, a.first_row + i, a.first_col + j), beta);
}

}  // namespace tilesolve::detail
