#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/host_device.hpp"
#include "kernels/residues/operands.hpp"

// The few operations that the method is made of. Each gives the same bits on the host and on a GPU.
// Nearly all are on integers, since most GPUs are slow in double precision.

#ifdef __CUDA_ARCH__
#define TILESOLVE_UNROLL _Pragma("unroll")
#else
#define TILESOLVE_UNROLL
#endif

namespace tilesolve::detail::residues {

using Word = std::uint32_t;

/// What must be known of a format at compile time, for its integers to lie in registers. The
/// product of the moduli fits in `limb_count` limbs of 16 bits.
template <class RealType, int part_count, int limb_count>
struct Kind {
  using Real = RealType;
  using Element = std::array<Real, part_count>;
  static constexpr int parts = part_count;
  static constexpr int limbs = limb_count;
  /// Of a scaled entry, which has half of the product's bits.
  static constexpr int words = limbs / 3;
  /// At most. One more of the complex moduli, which are smaller, fits in seven limbs.
  static constexpr int moduli = 2 * limbs + (parts == 2 && limbs == 7 ? 1 : 0);
  static constexpr int planes = parts * moduli;
};

using WidestKind = Kind<double, 2, 10>;

/// Calls `function.operator()<Kind>()` with the narrowest kind that holds the format.
template <class Function>
void with_kind(const Format& format, Function&& function) {
  const auto choose = [&]<class Real, int parts, int limbs>() {
    if (format.moduli <= Kind<Real, parts, limbs>::moduli) {
      function.template operator()<Kind<Real, parts, limbs>>();
    } else {
      function.template operator()<Kind<Real, parts, limbs + 3>>();
    }
  };
  switch (format.precision) {
    case Precision::Single:
      return choose.template operator()<float, 1, 4>();
    case Precision::Double:
      return choose.template operator()<double, 1, 7>();
    case Precision::ComplexSingle:
      return choose.template operator()<float, 2, 4>();
    default:
      return choose.template operator()<double, 2, 7>();
  }
}

template <class Real>
using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <class To, class From>
TILESOLVE_HOST_DEVICE To reinterpret_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// Like ldexp, with no branch. An exponent beyond twice the type's range counts as that.
template <class Real>
TILESOLVE_HOST_DEVICE Real times_power_of_two(Real x, int exponent) {
  constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  const int whole = std::max(2 - 2 * bias, std::min(exponent, 2 * bias - 2));
  const int half = whole >> 1;
  return x * reinterpret_bits<Real>(static_cast<Bits<Real>>(bias + half) << fraction_bits) *
         reinterpret_bits<Real>(static_cast<Bits<Real>>(bias + whole - half) << fraction_bits);
}

/// All ones if the word's top bit is set, or else zero.
TILESOLVE_HOST_DEVICE inline Word sign_of(Word word) {
  return static_cast<std::int32_t>(word) >> 31;
}

TILESOLVE_HOST_DEVICE inline int leading_zeros(Word word) {
#ifdef __CUDA_ARCH__
  return __clz(word);
#else
  return std::countl_zero(word);
#endif
}

/// The high word of the pair, after a shift by less than 32 bits.
TILESOLVE_HOST_DEVICE inline Word shift_left(Word high, Word low, int bits) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(low, high, bits);
#else
  return (std::uint64_t{high} << 32 | low) << bits >> 32;
#endif
}

/// Adds the four products of unsigned bytes to `sum`.
TILESOLVE_HOST_DEVICE inline Word dot_bytes(Word x, Word y, Word sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(x, y, sum);
#else
  for (int bit = 0; bit < 32; bit += 8) sum += (x >> bit & 0xff) * (y >> bit & 0xff);
  return sum;
#endif
}

/// Adds the products of two 16-bit limbs with the low or the high two of `bytes` to `sum`.
TILESOLVE_HOST_DEVICE inline Word dot_limbs(Word limbs, Word bytes, bool high, Word sum) {
#ifdef __CUDA_ARCH__
  return high ? __dp2a_hi(limbs, bytes, sum) : __dp2a_lo(limbs, bytes, sum);
#else
  const Word pair = high ? bytes >> 16 : bytes;
  return sum + (limbs & 0xffff) * (pair & 0xff) + (limbs >> 16) * (pair >> 8 & 0xff);
#endif
}

/// The lowest byte of each.
TILESOLVE_HOST_DEVICE inline Word pack_bytes(Word a, Word b, Word c, Word d) {
#ifdef __CUDA_ARCH__
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
#else
  return (a & 0xff) | (b & 0xff) << 8 | (c & 0xff) << 16 | d << 24;
#endif
}

}  // namespace tilesolve::detail::residues
