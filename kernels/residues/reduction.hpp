#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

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

/// Rounding to nearest would move a row's equal entries all one way, and their errors would add up.
/// So an entry is rounded down after adding this many 128ths. Multiples of irrational numbers
/// spread those evenly along rows and along columns, and the errors cancel.
TILESOLVE_HOST_DEVICE inline int dither_of(Index row, Index inner) {
  constexpr Word golden_ratio = 0x9e3779b9;  // its fraction, times 2^32
  constexpr Word root_of_two = 0x6a09e667;
  return static_cast<int>(
      (static_cast<Word>(inner) * golden_ratio + static_cast<Word>(row) * root_of_two) >> 25);
}

/// Rounds entry 2^exponent, which must be within the norm's limit.
template <class K>
TILESOLVE_HOST_DEVICE ScaledEntry<K> scale_entry(const typename K::Element& entry, int exponent,
                                                 int dither) {
  // The moduli that two words serve leave room for the 128ths.
  using Integer = std::conditional_t<K::words <= 2, std::int64_t, __int128_t>;
  ScaledEntry<K> scaled;
  TILESOLVE_UNROLL
  for (int part = 0; part < K::parts; ++part) {
    const auto fine =
        static_cast<Integer>(std::rint(times_power_of_two(entry[part], exponent + 7)));
    const Integer integer = (fine + dither) >> 7;
    TILESOLVE_UNROLL
    for (int word = 0; word < K::words; ++word)
      scaled[part][word] = static_cast<Word>(integer >> (32 * word));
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
