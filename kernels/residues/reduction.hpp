#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/residues/moduli.hpp"

// From entries, and from sums of products, to residues.
//
// An integer's bytes are weighted and summed, which leaves less than 2^21. A GPU then divides by
// taking those bits as a subnormal float: its product with the reciprocal rounds to a whole number,
// and the reciprocal's error is too small to change which. That is far faster than a high multiply.

namespace tilesolve::detail::residues {

/// An entry's parts as integers, lowest word first, with their sign bits flipped.
template <class K>
using ScaledEntry = std::array<std::array<Word, K::words>, K::parts>;

template <class K>
TILESOLVE_HOST_DEVICE typename K::Element entry_of(const Factor& factor, Index row, Index inner) {
  if (!touches(factor.fill, row, inner)) return {};
  auto entry = static_cast<const typename K::Element*>(factor.data)[factor.offset(row, inner)];
  if constexpr (K::parts == 2) {
    if (factor.op == Op::ConjTrans) entry[1] = -entry[1];
  }
  return entry;
}

template <int words, class Real>
TILESOLVE_HOST_DEVICE std::array<Word, words> nearest_integer(Real x) {
  if constexpr (words == 1) {
#ifdef __CUDA_ARCH__
    return {static_cast<Word>(__float2int_rn(x))};  // lrint would take 64 bits
#else
    return {static_cast<Word>(std::lrint(x))};
#endif
  } else if constexpr (words == 2) {
    const std::int64_t integer = std::llrint(x);
    return {static_cast<Word>(integer), static_cast<Word>(integer >> 32)};
  } else {
    const Real rounded = std::rint(x);
    const Real high = std::floor(rounded * 0x1p-32);
    const auto upper = nearest_integer<2>(high);
    return {static_cast<Word>(std::fma(high, -0x1p32, rounded)), upper[0], upper[1]};
  }
}

/// Rounds entry 2^exponent, which must be within the norm's limit.
template <class K>
TILESOLVE_HOST_DEVICE ScaledEntry<K> scale_entry(const typename K::Element& entry, int exponent) {
  ScaledEntry<K> scaled;
  TILESOLVE_UNROLL
  for (int part = 0; part < K::parts; ++part) {
    scaled[part] = nearest_integer<K::words>(times_power_of_two(entry[part], exponent));
    scaled[part][K::words - 1] ^= 0x80000000;
  }
  return scaled;
}

/// The residue nearest to zero, as a signed byte in the lowest byte of the result.
template <class K>
TILESOLVE_HOST_DEVICE Word reduce_entry(const ScaledEntry<K>& entry, const EntryReduction& by) {
  Word sum = by.offset;
  TILESOLVE_UNROLL
  for (int part = 0; part < K::parts; ++part) {
    TILESOLVE_UNROLL
    for (int word = 0; word < K::words; ++word) {
      sum = dot_bytes(entry[part][word], by.weights[part][word], sum);
    }
  }
#ifdef __CUDA_ARCH__
  Word quotient;
  asm("mul.rn.f32 %0, %1, %2;" : "=r"(quotient) : "r"(sum), "f"(by.reciprocal));
#else
  const Word modulus = -by.minus_modulus;
  const Word quotient = (sum + modulus / 2) / modulus;
#endif
  return sum + quotient * by.minus_modulus;
}

/// The least residue that is not negative.
TILESOLVE_HOST_DEVICE inline Word reduce_sum(std::int32_t sum, const SumReduction& by) {
  const Word small = dot_bytes(sum ^ 0x80000000, by.weights[0][0], by.offset);
#ifdef __CUDA_ARCH__
  Word residue;
  asm("{ .reg .f32 quotient;\n"
      "mul.rz.f32 quotient, %1, %2;\n"
      "fma.rn.f32 %0, quotient, %3, %1; }"
      : "=r"(residue)
      : "r"(small), "f"(by.reciprocal), "f"(static_cast<float>(by.minus_modulus)));
  return residue;
#else
  return small % -by.minus_modulus;
#endif
}

}  // namespace tilesolve::detail::residues
