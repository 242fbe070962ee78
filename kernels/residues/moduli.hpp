#pragma once

#include <array>
#include <cstdint>

#include "kernels/residues/arithmetic.hpp"

// The constants that follow from a choice of moduli. Kernels take them by value, and so read them
// from constant memory. What is to be subtracted is stored negated, which saves an instruction.

namespace tilesolve::detail::residues {

/// Takes integers of some words, real or complex, to their residues in one plane. Their sign bits
/// are flipped first, which makes them unsigned.
template <int parts, int words>
struct Reduction {
  /// Each byte is the residue of what a unit in that byte of the integer is worth.
  std::array<std::array<Word, words>, parts> weights;
  Word offset;  ///< makes up for the flipped bits
  std::int32_t minus_modulus;
  float reciprocal;  ///< of the modulus, rounded up
};

using EntryReduction = Reduction<WidestKind::parts, WidestKind::words>;
using SumReduction = Reduction<1, 1>;

/// Takes the residues of a product back to it. P is the product of the moduli, and everything is
/// shifted left until P's leading bit is that of the top limb.
struct Reconstruction {
  using Limbs = std::array<Word, WidestKind::limbs>;

  /// For the real and the imaginary part, the Chinese remainder theorem's weights. A word holds the
  /// same limb of two neighbouring planes.
  std::array<std::array<Limbs, WidestKind::planes / 2>, 2> weights;
  Limbs minus_product;  ///< each limb of P, negated
  Word reciprocal;      ///< 2^46 / P, in units of the top limb
  int exponent;         ///< of a unit in the fourth limb from the top
};

using EntryReductions = std::array<EntryReduction, WidestKind::planes>;
using SumReductions = std::array<SumReduction, WidestKind::planes>;

struct Moduli {
  EntryReductions entries;
  SumReductions sums;
  Reconstruction reconstruction;
  /// Rows of integers with at most this 2-norm have a product that is rebuilt rightly.
  double largest_norm;
};

/// The format must be valid.
const Moduli& moduli_of(const Format& format);

/// What a scaled row's squared norm may be before its entries are rounded.
double squared_norm_limit(const Format& format);

}  // namespace tilesolve::detail::residues
