#pragma once

#include <cmath>
#include <cstdint>

// Sums of products of large integers, with no moduli and nothing else of the code under test.

namespace tilesolve::detail::residues::tests {

class ExactSum {
 public:
  /// Both are whole numbers within +-2^80.
  void add_product(long double x, long double y) {
    const auto a = static_cast<Wide>(x);
    const auto b = static_cast<Wide>(y);
    low_ += (a % base) * (b % base);
    middle_ += (a / base) * (b % base) + (a % base) * (b / base);
    high_ += (a / base) * (b / base);
  }

  /// Correctly rounded.
  template <class Real>
  [[nodiscard]] Real times_power_of_two(int exponent) const {
    Wide rest = low_ & (base - 1);
    const Wide middle = middle_ + (low_ >> bits);
    rest += (middle & (base - 1)) * base;
    Wide top = high_ + (middle >> bits);
    // Takes in bits until there are 62, and then one that stands for all the others.
    int left = 2 * bits;
    for (; left > 0 && top < Wide{1} << 61 && top > -(Wide{1} << 61); --left) {
      top = 2 * top + (rest >> (left - 1) & 1);
    }
    bool is_inexact = (rest & ((Wide{1} << left) - 1)) != 0;
    for (; top >= Wide{1} << 62 || top < -(Wide{1} << 62); top >>= 1, ++left)
      is_inexact |= (top & 1) != 0;
    const auto odd = static_cast<std::int64_t>(top | (is_inexact ? 1 : 0));
    return std::ldexp(static_cast<Real>(odd), left + exponent);
  }

 private:
  using Wide = __int128_t;
  static constexpr int bits = 40;
  static constexpr Wide base = Wide{1} << bits;

  Wide low_ = 0;
  Wide middle_ = 0;
  Wide high_ = 0;
};

}  // namespace tilesolve::detail::residues::tests
