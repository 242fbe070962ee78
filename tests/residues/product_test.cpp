#include <cmath>
#include <limits>

#include "kernels/residues/reduction.hpp"
#include "kernels/residues/scaling.hpp"
#include "tests/residues/exact.hpp"
#include "tests/residues/support.hpp"

// What a product means, on the host and on each route of a GPU.

namespace tilesolve::detail::residues::tests {
namespace {

constexpr long double infinity = std::numeric_limits<long double>::infinity();
constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();

Number scaled(Number x, int exponent) {
  return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
}

// The entry in that place, as its row's shift scales it and its dither rounds it.
Number integer_of(Number x, Shift shift, Index row, Index inner) {
  const auto rounded = [&](long double part) {
    const long double whole = std::floor(part);
    return whole + std::floor((std::rint((part - whole) * 128) + dither_of(row, inner)) / 128);
  };
  return {rounded(scaled(x, shift).real()), rounded(scaled(x, shift).imag())};
}

class ResidueProduct : public OnMachine {
 protected:
  static long double epsilon() { return is_single(precision()) ? 0x1p-24 : 0x1p-53; }
  static int largest_exponent() { return is_single(precision()) ? 127 : 1023; }
  static int least_exponent() { return is_single(precision()) ? -149 : -1074; }

  Array product_of(const Array& a, const Array& b) {
    Array c(precision(), a.rows(), b.rows());
    machine->multiply(machine->convert(format_of(a.cols()), a),
                      machine->convert(format_of(a.cols()), b), c);
    return c;
  }

  /// A B^T must be the correctly rounded product of the rows as they were scaled and rounded.
  void expect_exact(const Format& format, const Array& a, const Array& b) {
    const Converted left = machine->convert(format, a);
    const Converted right = machine->convert(format, b);
    Array expected(precision(), a.rows(), b.rows());
    Array c = expected;
    machine->multiply(left, right, c);
    expected.assign([&](Index i, Index j) {
      ExactSum real;
      ExactSum imag;
      for (Index l = 0; l < format.depth; ++l) {
        const Number x = integer_of(a.at(i, l), left.shift(i), i, l);
        const Number y = integer_of(b.at(j, l), right.shift(j), j, l);
        real.add_product(x.real(), y.real());
        real.add_product(-x.imag(), y.imag());
        imag.add_product(x.real(), y.imag());
        imag.add_product(x.imag(), y.real());
      }
      const auto rounded = [&, exponent = -left.shift(i) - right.shift(j)](const ExactSum& sum) {
        return 0 + (is_single(precision()) ? sum.times_power_of_two<float>(exponent)
                                           : sum.times_power_of_two<double>(exponent));
      };
      return Number{rounded(real), rounded(imag)};
    });
    EXPECT_TRUE(c.has_bits_of(expected)) << format.moduli << " moduli, depth " << format.depth;
  }

  static Number dot(const Array& a, Index i, const Array& b, Index j, const Options& options = {}) {
    Number sum = 0;
    for (Index l = 0; l < a.cols(); ++l) {
      sum += (options.conjugates_a ? std::conj(a.at(i, l)) : a.at(i, l)) *
             (options.conjugates_b ? std::conj(b.at(j, l)) : b.at(j, l));
    }
    return sum;
  }

  static long double norm(const Array& a, Index row) {
    return std::sqrt(dot(a, row, a, row, {.conjugates_b = true}).real());
  }

  /// The largest error of C, in units of eps |a| |b|, beyond what underflow explains.
  static long double error_of(const Array& c, const Array& a, const Array& b) {
    long double worst = 0;
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < b.rows(); ++j) {
        const long double error =
            std::abs(c.at(i, j) - dot(a, i, b, j)) /
            (epsilon() * norm(a, i) * norm(b, j) + std::ldexp(1.0L, least_exponent()));
        worst = std::isnan(error) ? infinity : std::max(worst, error);
      }
    }
    return worst;
  }
};

TEST_P(ResidueProduct, IsExactOnRaggedShapes) {
  for (const auto& [rows, cols, depth] : {std::array<Index, 3>{1, 1, 1},
                                          {3, 2, 0},
                                          {0, 4, 5},
                                          {37, 19, 131},
                                          {131, 261, 3},
                                          {5, 6, 1100}}) {
    expect_exact(format_of(depth), random(rows, depth, 1), random(cols, depth, 2));
  }
  expect_exact(format_of(77), random(9, 77, 3, Op::Trans), random(11, 77, 4, Op::ConjTrans));
}

// On a GPU, the triangle is several tiles long, and the product has more than run at once.
TEST_P(ResidueProduct, TakesATriangleAsTheSquareWithZerosBesideIt) {
  const bool on_host = std::get<0>(GetParam()) == Where::Host;
  const Format format = format_of(on_host ? 20 : 900);
  const Index n = format.depth;
  const Converted other = machine->convert(format, random(6 * n, n, 1));
  for (const auto& [fill, op] : {std::pair(Fill::Lower, Op::NoTrans), {Fill::Upper, Op::Trans}}) {
    Array square = random(n, n, 2, op);
    Array unread = square;
    const auto set_beside = [&, kept = fill](Array& x, Number value) {
      x.assign([&](Index i, Index l) { return touches(kept, i, l) ? x.at(i, l) : value; });
    };
    set_beside(square, 0);
    set_beside(unread, not_a_number);
    const Converted full = machine->convert(format, square);
    const Converted triangle = machine->convert(format, unread, {}, 1, fill);
    const auto product = [&](const Converted& a, const Converted& b) {
      Array c(precision(), a.rows, b.rows);
      machine->multiply(a, b, c);
      return c.bytes();
    };
    EXPECT_TRUE(product(triangle, other) == product(full, other));
    EXPECT_TRUE(product(other, triangle) == product(other, full));
  }
}

TEST_P(ResidueProduct, IsExactWithAnyNumberOfModuli) {
  for (int moduli = least_moduli; moduli <= most_moduli(precision()); ++moduli) {
    expect_exact({precision(), moduli, 40}, random(6, 40, 1), random(7, 40, 2));
  }
}

TEST_P(ResidueProduct, IsExactWhereProductsAreTinyBesideTheNorms) {
  // The large entries meet zeros, so the integers have every length.
  Array a = random(40, 4, 1);
  Array b = random(40, 4, 2);
  const auto shrink = [](Array& x, Index large) {
    x.assign([&](Index i, Index l) {
      if (l < 2) return Number(l == large ? 1 : 0);
      return scaled(x.at(i, l), static_cast<int>(-2 * i));
    });
  };
  shrink(a, 0);
  shrink(b, 1);
  for (const int moduli : {default_moduli(precision()), most_moduli(precision())}) {
    expect_exact({precision(), moduli, 4}, a, b);
  }
}

TEST_P(ResidueProduct, DoesNotWrapAtTheBound) {
  // Rows of equal entries attain Cauchy and Schwarz's bound, and over an octave of entries, one is
  // as large as its scale allows. Those just under a multiple of 1/128 are not overestimated.
  for (int moduli = least_moduli; moduli <= most_moduli(precision()); ++moduli) {
    Array a(precision(), 128, 3);
    a.assign([](Index i, Index) { return Number{1, 1} * ((129 + i) / 128.0L - epsilon() * 2); });
    const Converted probe = machine->convert({precision(), moduli, 3}, a);
    Index fullest = 0;
    while (fullest < 127 && probe.shift(fullest + 1) == probe.shift(0)) ++fullest;
    Array b(precision(), 4, 3);
    b.assign([&](Index j, Index) {
      const Number x = a.at(fullest, 0);
      return (j % 2 == 0 ? x : std::conj(x)) * (j < 2 ? 1.0L : -1.0L);
    });
    expect_exact({precision(), moduli, 3}, a, b);
  }
}

TEST_P(ResidueProduct, DoesNotWrapAtTheGreatestDepth) {
  Array a(precision(), 2, most_depth);
  const Array entries = random(2, 1, 1);
  a.assign([&](Index i, Index) { return entries.at(i, 0); });
  expect_exact(format_of(most_depth), a, a);
}

TEST_P(ResidueProduct, IsAsAccurateAsOneRoundingOfTheNorms) {
  const Array a = random(12, 700, 1);
  const Array b = random(13, 700, 2);
  EXPECT_LT(error_of(product_of(a, b), a, b), 1);
}

// As in the factor of a Brownian covariance. Rounded to nearest, their errors would add up.
TEST_P(ResidueProduct, IsAsAccurateOnRowsOfEqualEntries) {
  const Array entries = random(8, 1, 1);
  Array a(precision(), 8, 4096);
  a.assign([&](Index i, Index) { return entries.at(i, 0); });
  const Array c = product_of(a, a);
  for (Index i = 0; i < 8; ++i) {
    const Number exact = 4096.0L * a.at(i, 0) * a.at(i, 0);
    EXPECT_LT(std::abs(c.at(i, i) - exact), 2 * epsilon() * std::abs(exact));
  }
}

// In a sparse inverse, errors that all rows share would add up in the residual.
TEST_P(ResidueProduct, RoundsAColumnOfEqualEntriesRightOnAverage) {
  Array a(precision(), 512, 2);
  a.assign([](Index, Index l) { return l == 0 ? 1 : epsilon() / 3; });
  Array second(precision(), 1, 2);
  second.assign([](Index, Index l) { return static_cast<long double>(l); });
  const Array c = product_of(a, second);
  Number mean = 0;
  for (Index i = 0; i < 512; ++i) mean += c.at(i, 0) / 512.0L;
  EXPECT_LT(std::abs(mean - a.at(0, 1)), epsilon() / 64);
}

TEST_P(ResidueProduct, ReachesBothEndsOfTheExponentRange) {
  const auto scale_rows = [](Array x, const std::vector<int>& exponents) {
    x.assign([&](Index i, Index l) { return scaled(x.at(i, l), exponents[i]); });
    return x;
  };
  const int least = least_exponent();
  const int largest = largest_exponent();
  const Array tiny = scale_rows(random(4, 50, 1), {least + 1, least + 20, least + 60, -9});
  const Array huge = scale_rows(random(3, 50, 2), {largest + 1, largest - 1, 0});
  EXPECT_LT(error_of(product_of(tiny, huge), tiny, huge), 2);
  EXPECT_LT(error_of(product_of(tiny, tiny), tiny, tiny), 2);
  expect_exact(format_of(50), tiny, huge);
  expect_exact(format_of(50), huge, huge);  // overflows
}

TEST_P(ResidueProduct, GivesZerosForAZeroRow) {
  Array a = random(3, 20, 1);
  for (Index l = 0; l < 20; ++l) a.set(1, l, 0);
  EXPECT_EQ(machine->convert(format_of(20), a).shift(1), 0);
  const Array c = product_of(a, a);
  for (Index i = 0; i < 3; ++i) EXPECT_EQ(std::abs(c.at(i, 1)) + std::abs(c.at(1, i)), 0);
}

TEST_P(ResidueProduct, SpreadsNanAndInfinityAlongTheirRowsAndColumnsOnly) {
  Array a = random(6, 300, 1);
  Array b = random(7, 300, 2, Op::Trans);
  a.set(1, 299, not_a_number);
  a.set(4, 0, -infinity);
  b.set(2, 130, is_complex(precision()) ? Number{0, infinity} : infinity);
  Array c = random(6, 7, 3);
  machine->multiply(machine->convert(format_of(300), a), machine->convert(format_of(300), b), c,
                    {.alpha = -1, .beta = 1});
  for (Index i = 0; i < 6; ++i) {
    for (Index j = 0; j < 7; ++j)
      EXPECT_EQ(std::isnan(c.at(i, j).real()), i == 1 || i == 4 || j == 2);
  }
}

TEST_P(ResidueProduct, ScalesConjugatesAndKeepsToItsTriangle) {
  const Array a = random(23, 30, 1);
  const Array b = random(17, 30, 2);
  const double imag = is_complex(precision()) ? 0.5 : 0;
  for (const Options& options :
       {Options{.alpha = {0.25, imag}, .beta = {-2, imag}, .conjugates_a = true},
        Options{.alpha = -1, .beta = 1, .fill = Fill::Lower, .conjugates_b = true},
        Options{.beta = 0.5, .fill = Fill::Upper, .conjugates_a = true, .conjugates_b = true},
        Options{.beta = 1, .skipped = 5}}) {
    const Index skipped = options.skipped;
    const Array old = random(23 - skipped, 17 - skipped, 3);
    Array c = old;
    machine->multiply(machine->convert(format_of(30), a), machine->convert(format_of(30), b), c,
                      options);
    Array restored = c;
    restored.assign([&](Index i, Index j) {
      if (!touches(options.fill, i, j)) return c.at(i, j);
      Number expected = Number(options.alpha) * dot(a, i + skipped, b, j + skipped, options) +
                        Number(options.beta) * old.at(i, j);
      if (options.fill != Fill::Full && i == j) {
        EXPECT_EQ(c.at(i, j).imag(), 0);
        expected.imag(0);
      }
      EXPECT_LT(std::abs(c.at(i, j) - expected), 40 * epsilon());
      return old.at(i, j);
    });
    EXPECT_TRUE(restored.has_bits_of(old));
  }
}

TEST_P(ResidueProduct, KeepsItsDigitsOnAScaledInnerIndexOnceBalanced) {
  // As in TRTRI. The largest column of A meets a zero one.
  const Index depth = 61;
  const Array plain_a = random(21, depth, 1);
  Array plain_b = random(18, depth, 2);
  for (Index j = 0; j < 18; ++j) plain_b.set(j, depth - 1, 0);
  Array a = plain_a;
  Array b(precision(), 18, depth, Op::ConjTrans);
  a.assign([&](Index i, Index l) { return scaled(plain_a.at(i, l), static_cast<int>(l)); });
  b.assign([&](Index j, Index l) { return scaled(plain_b.at(j, l), static_cast<int>(-l)); });
  EXPECT_GT(error_of(product_of(a, b), plain_a, plain_b), 1e3);

  const Format format = format_of(depth);
  std::vector<int> exponents(depth);
  for (int l = 0; l < depth; ++l)
    exponents[l] = balancing_exponent(l, l + 1 < depth ? -l : Magnitude::of_zero);
  Array c(precision(), 21, 18);
  machine->multiply(machine->convert(format, a, exponents, 1),
                    machine->convert(format, b, exponents, -1), c);
  EXPECT_LT(error_of(c, plain_a, plain_b), 2);
}

INSTANTIATE_TEST_SUITE_P(, ResidueProduct,
                         testing::Combine(testing::Values(Where::Host, Where::Portable,
                                                          Where::Fused),
                                          every_precision()),
                         OnMachine::name_of);

}  // namespace
}  // namespace tilesolve::detail::residues::tests
