#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/residues/arithmetic.hpp"

// The powers of two by which rows, and the inner index, are scaled.

namespace tilesolve::detail::residues {

/// A number is less than leading 2^(exponent - 7) in magnitude, and at most 1/128 less.
struct Magnitude {
  static constexpr int of_zero = -not_finite;

  int exponent;  ///< or of_zero, or not_finite
  Word leading;
};

template <class Real>
TILESOLVE_HOST_DEVICE Magnitude magnitude_of(Real x) {
  constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  constexpr int digits = std::numeric_limits<Real>::digits;
  const auto exponent_and_seven_bits = [](Real y) {
    return static_cast<Word>(reinterpret_bits<Bits<Real>>(y) >> (digits - 8)) & (256 * bias + 255);
  };
  Word top = exponent_and_seven_bits(x);
  int exponent = static_cast<int>(top >> 7) - bias;
  if (exponent == -bias) {
    top = exponent_and_seven_bits(x * static_cast<Real>(0x1p64));
    exponent = top == 0 ? Magnitude::of_zero : static_cast<int>(top >> 7) - bias - 64;
  }
  return {exponent > bias ? not_finite : exponent, (top & 127) + 129};
}

/// An upper bound on a row's squared 2-norm. It takes one pass, cannot overflow, and does not
/// depend on the order of the entries: squares are summed as integers, in fixed bins of 16
/// exponents, of which the two highest are kept.
struct SumOfSquares {
  int bin = Magnitude::of_zero >> 4;
  std::uint64_t upper = 0;  ///< in units of 4^(16 bin - 7)
  std::uint64_t lower = 0;  ///< likewise, for the bin below

  /// Takes in x 2^exponent.
  template <class Real>
  TILESOLVE_HOST_DEVICE void add(Real x, int exponent) {
    const Magnitude magnitude = magnitude_of(x);
    exponent += magnitude.exponent;
    const std::uint64_t root = magnitude.leading << (exponent & 15);
    merge({exponent >> 4, root * root, 0});
  }

  TILESOLVE_HOST_DEVICE void merge(const SumOfSquares& other) {
    if (other.bin > bin) {
      lower = other.bin == bin + 1 ? upper : 0;
      upper = 0;
      bin = other.bin;
    }
    if (other.bin == bin) {
      upper += other.upper;
      lower += other.lower;
    }
    if (other.bin == bin - 1) lower += other.upper;
  }

  /// The largest that keeps the bound within `limit`.
  [[nodiscard]] TILESOLVE_HOST_DEVICE Shift shift(double limit) const {
    if (bin > not_finite >> 5) return not_finite;
    if (bin < Magnitude::of_zero >> 5) return 0;
    // One unit rounds the lower bin up, and one covers all that was dropped.
    const auto bound = static_cast<double>(upper + (lower >> 32) + 2);
    return (magnitude_of(limit / bound).exponent >> 1) - (16 * bin - 7);
  }
};

/// Brings a column of A and its partner in B to one size. The partner of a zero column adds nothing
/// to the product, so it is scaled out of its rows' norms.
TILESOLVE_HOST_DEVICE inline int balancing_exponent(int largest_in_a, int largest_in_b) {
  constexpr int out_of_sight = 8192;
  if (largest_in_a == Magnitude::of_zero) return largest_in_b == largest_in_a ? 0 : out_of_sight;
  if (largest_in_b == Magnitude::of_zero) return -out_of_sight;
  return (largest_in_b - largest_in_a) >> 1;
}

}  // namespace tilesolve::detail::residues
