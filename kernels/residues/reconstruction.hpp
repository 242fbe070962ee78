#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/residues/moduli.hpp"

// From the residues of an entry of A B^T to the entry of C.

namespace tilesolve::detail::residues {

/// One byte for each plane. Those beyond the format's planes may hold anything.
template <class K>
using EntryResidues = std::array<Word, (K::planes + 3) / 4>;

/// value 2^exponent, where the value is a whole number within +-2^63.
template <class Real>
struct Scaled {
  Real value;
  int exponent;
};

/// Correctly rounds an integer whose limbs overlap and have either sign. The exponent counts from
/// the fourth limb from the top.
template <class K>
TILESOLVE_HOST_DEVICE Scaled<typename K::Real> round_limbs(
    const std::array<std::int32_t, K::limbs>& limbs) {
  constexpr int count = (K::limbs + 1) / 2;
  std::array<Word, count> words;
  std::int64_t carry = 0;
  TILESOLVE_UNROLL
  for (int i = 0; i < count; ++i) {
    const int upper = 2 * i + 1 - K::limbs % 2;
    carry += (upper > 0 ? limbs[upper - 1] : 0) + limbs[upper] * std::int64_t{0x10000};
    words[i] = static_cast<Word>(carry);
    carry >>= 32;
  }

  int exponent = 0;
  Word high = words[count - 1];
  Word low = words[count - 2];
  if constexpr (count > 2) {
    // Shifts the leading bit into the top two words. Their last bit tells if any other is set.
    TILESOLVE_UNROLL
    for (int round = 3; round < count; ++round) {
      const bool shifts = words[count - 1] == sign_of(words[count - 2]);
      TILESOLVE_UNROLL
      for (int i = count - 1; i > 0; --i) words[i] = shifts ? words[i - 1] : words[i];
      words[0] = shifts ? 0 : words[0];
      exponent -= shifts ? 32 : 0;
    }
    const int bits = leading_zeros(words[count - 1] ^ sign_of(words[count - 1])) - 1;
    Word rest = words[count - 3] << bits;
    TILESOLVE_UNROLL
    for (int i = 0; i < count - 3; ++i) rest |= words[i];
    high = shift_left(words[count - 1], words[count - 2], bits);
    low = shift_left(words[count - 2], words[count - 3], bits) | (rest == 0 ? 0 : 1);
    exponent -= bits;
  }
  return {static_cast<typename K::Real>(static_cast<std::int64_t>(std::uint64_t{high} << 32 | low)),
          exponent};
}

/// The real or imaginary part of the integer nearest to zero that has these residues. The
/// weighted sum, and the multiple of P that it loses, are exact.
template <class K>
TILESOLVE_HOST_DEVICE Scaled<typename K::Real> reconstruct(const EntryResidues<K>& residues,
                                                           const Reconstruction& crt, int part) {
  std::array<Word, K::limbs> sums{};
  TILESOLVE_UNROLL
  for (int pair = 0; pair < K::planes / 2; ++pair) {
    TILESOLVE_UNROLL
    for (int limb = 0; limb < K::limbs; ++limb) {
      sums[limb] =
          dot_limbs(crt.weights[part][pair][limb], residues[pair / 2], pair % 2 == 1, sums[limb]);
    }
  }
  const Word top = sums[K::limbs - 1] + (sums[K::limbs - 2] >> 16);
  const Word quotient =
      (static_cast<Word>(std::uint64_t{top} * crt.reciprocal >> 32) + 0x2000) >> 14;
  std::array<std::int32_t, K::limbs> limbs;
  TILESOLVE_UNROLL
  for (int limb = 0; limb < K::limbs; ++limb) {
    limbs[limb] = static_cast<std::int32_t>(sums[limb] + quotient * crt.minus_product[limb]);
  }
  const auto rounded = round_limbs<K>(limbs);
  return {rounded.value, rounded.exponent + crt.exponent};
}

TILESOLVE_HOST_DEVICE inline Shift shift_of(const Records& records, Index row) {
  return *reinterpret_cast<const Shift*>(records.record(row));
}

/// C, and how its entries take in those of A B^T. Every sum is an explicit fma, which leaves the
/// compilers no choice of roundings.
template <class K>
struct Update {
  using Real = typename K::Real;
  using Element = typename K::Element;
  using Integers = std::array<Scaled<Real>, K::parts>;

  Reconstruction crt;
  Element* c;
  Index ldc;
  Element alpha;
  Element beta;
  Fill fill;
  bool reads;
  bool only_adds;  ///< alpha is +-1, and beta is 1

  explicit Update(const Product& product)
      : crt(moduli_of(product.format).reconstruction),
        c(static_cast<Element*>(product.c)),
        ldc(product.ldc),
        alpha(narrowed(product.alpha)),
        beta(narrowed(product.beta)),
        fill(product.fill),
        reads(beta != Element{}),
        only_adds(beta == Element{1} && (alpha == Element{1} || alpha == Element{-1})) {}

  /// `old` is zero unless C is read, and `shifts` is the sum of the row's and the column's.
  [[nodiscard]] TILESOLVE_HOST_DEVICE Element updated(Element old, const Integers& integers,
                                                      Shift shifts, bool on_diagonal) const {
    Element x;
    TILESOLVE_UNROLL
    for (int part = 0; part < K::parts; ++part) {
      x[part] = times_power_of_two(integers[part].value, integers[part].exponent - shifts);
      if (shifts > not_finite / 2) x[part] = std::numeric_limits<Real>::quiet_NaN();
    }
    if constexpr (K::parts == 1) {
      return {std::fma(alpha[0], x[0], beta[0] * old[0])};
    } else {
      const bool is_real = on_diagonal && fill != Fill::Full;
      if (is_real) old[1] = 0;
      const Element sum = multiply_add(alpha, x, multiply_add(beta, old, {-0.0, -0.0}));
      return {sum[0], is_real ? 0 : sum[1]};
    }
  }

  TILESOLVE_HOST_DEVICE void apply(Index row, Index col, const EntryResidues<K>& residues,
                                   Shift shifts) const {
    Element& entry = c[row + col * ldc];
    const Element old = reads ? entry : Element{};
    Integers integers;
    TILESOLVE_UNROLL
    for (int part = 0; part < K::parts; ++part)
      integers[part] = reconstruct<K>(residues, crt, part);
    entry = updated(old, integers, shifts, row == col);
  }

 private:
  static Element narrowed(std::complex<double> scalar) {
    Element element{static_cast<Real>(scalar.real())};
    if constexpr (K::parts == 2) element[1] = static_cast<Real>(scalar.imag());
    return element;
  }

  /// A real factor keeps an infinite part from spoiling the other.
  TILESOLVE_HOST_DEVICE static Element multiply_add(Element factor, Element x, Element sum) {
    if (factor[1] != 0) {
      sum = {std::fma(-factor[1], x[1], sum[0]), std::fma(factor[1], x[0], sum[1])};
    }
    return {std::fma(factor[0], x[0], sum[0]), std::fma(factor[0], x[1], sum[1])};
  }
};

}  // namespace tilesolve::detail::residues
