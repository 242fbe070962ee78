#include "kernels/residues/moduli.hpp"

#include <cmath>
#include <vector>

namespace tilesolve::detail::residues {
namespace {

constexpr std::array<int, 20> real_moduli{256, 255, 253, 251, 247, 241, 239, 233, 229, 227,
                                          223, 217, 211, 199, 197, 193, 191, 181, 179, 173};

// Modulo each of these, -1 has a square root s. So re + im i maps to re + s im and re - s im, which
// multiply separately: two products, where Karatsuba takes three.
constexpr std::array<int, 20> complex_moduli{241, 233, 229, 221, 205, 197, 193, 181, 173, 157,
                                             149, 137, 113, 109, 101, 97,  89,  73,  61,  53};

// Keeps a product 2^-11 P away from +-P/2. The quotient's estimate errs by less than 2^-13.
constexpr double margin = 1 - 0x1p-10;

/// The x with a x = b modulo p.
int divide_modulo(int b, int a, int p) {
  int x = 0;
  while ((a * x - b) % p != 0) ++x;
  return x;
}

int root_of_minus_one(int p) {
  int root = 1;
  while ((root * root + 1) % p != 0) ++root;
  return root;
}

void multiply_limbs(Reconstruction::Limbs& limbs, Word factor) {
  Word carry = 0;
  for (Word& limb : limbs) {
    carry += limb * factor;
    limb = carry & 0xffff;
    carry >>= 16;
  }
}

/// For a plane that holds re + root im.
template <class Result>
Result reduction_for(int p, int root, int parts, int words) {
  Result reduction{};
  int bias = 0;
  for (int part = 0; part < parts; ++part) {
    int weight = part == 0 ? 1 : root;
    for (int byte = 0; byte < 4 * words; ++byte) {
      if (byte > 0) weight = weight * 256 % p;
      reduction.weights[part][byte / 4] |= static_cast<Word>(weight) << (byte % 4 * 8);
    }
    bias += 128 * weight;
  }
  reduction.offset = p - bias % p;
  reduction.minus_modulus = -p;
  reduction.reciprocal = std::nextafter(1.0F / static_cast<float>(p), 1.0F);
  return reduction;
}

/// `unit` times the multiple of P / p that is 1 / divisor modulo p.
Reconstruction::Limbs weight_of(const std::vector<int>& moduli, int p, int divisor,
                                Reconstruction::Limbs unit) {
  for (const int other : moduli) {
    if (other == p) continue;
    multiply_limbs(unit, other);
    divisor = divisor * other % p;
  }
  multiply_limbs(unit, divide_modulo(1, divisor, p));
  return unit;
}

template <class K>
Moduli derive_constants(int count) {
  const auto& all = K::parts == 1 ? real_moduli : complex_moduli;
  const std::vector<int> moduli(all.begin(), all.begin() + count);
  double product = 1;
  for (const int p : moduli) product *= p;
  const int spare_bits = 16 * K::limbs - 1 - std::ilogb(product);
  Reconstruction::Limbs unit{};
  unit[spare_bits / 16] = Word{1} << (spare_bits % 16);

  Moduli constants{};
  Reconstruction& reconstruction = constants.reconstruction;
  reconstruction.minus_product = unit;
  for (const int p : moduli) multiply_limbs(reconstruction.minus_product, p);
  for (Word& limb : reconstruction.minus_product) limb = -limb;
  reconstruction.reciprocal =
      std::llround(std::ldexp(1 / product, 46 + 16 * (K::limbs - 1) - spare_bits));
  reconstruction.exponent = 16 * (K::limbs - 4) - spare_bits;

  for (int plane = 0; plane < K::parts * count; ++plane) {
    const int p = moduli[plane / K::parts];
    int root = K::parts == 1 ? 0 : root_of_minus_one(p);
    if (plane % 2 == 1) root = p - root;
    constants.entries[plane] = reduction_for<EntryReduction>(p, root, K::parts, K::words);
    constants.sums[plane] = reduction_for<SumReduction>(p, 0, 1, 1);
    // Over a modulus's two planes x, re is the sum of x / 2, and im that of x / (2 root).
    for (int part = 0; part < K::parts; ++part) {
      const auto weight = weight_of(moduli, p, part == 0 ? K::parts : 2 * root, unit);
      for (int limb = 0; limb < K::limbs; ++limb) {
        reconstruction.weights[part][plane / 2][limb] |= weight[limb] << (plane % 2 * 16);
      }
    }
  }
  constants.largest_norm =
      std::min(std::sqrt(margin * product / 2), std::ldexp(margin, 32 * K::words - 1));
  return constants;
}

std::vector<Moduli> derive_for_every_count(Precision precision) {
  std::vector<Moduli> table;
  for (int count = least_moduli; count <= most_moduli(precision); ++count) {
    with_kind({precision, count}, [&]<class K>() { table.push_back(derive_constants<K>(count)); });
  }
  return table;
}

}  // namespace

const Moduli& moduli_of(const Format& format) {
  static const std::array tables{derive_for_every_count(Precision::Single),
                                 derive_for_every_count(Precision::Double),
                                 derive_for_every_count(Precision::ComplexSingle),
                                 derive_for_every_count(Precision::ComplexDouble)};
  return tables[static_cast<int>(format.precision)][format.moduli - least_moduli];
}

double squared_norm_limit(const Format& format) {
  const double rounding = std::sqrt(static_cast<double>(format.parts() * format.depth));
  const double limit = moduli_of(format).largest_norm - rounding;
  return limit * limit;
}

}  // namespace tilesolve::detail::residues
