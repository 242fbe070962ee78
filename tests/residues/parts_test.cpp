#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "kernels/cuda/residues/tile_order.hpp"
#include "kernels/residues/host.hpp"
#include "kernels/residues/moduli.hpp"
#include "kernels/residues/scaling.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::residues::tests {
namespace {

TEST(SumOfSquares, IsATightBoundInAnyOrder) {
  std::mt19937_64 generator(1);
  const double limit = squared_norm_limit({.depth = 500});
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> row(500);
    long double exact = 0;
    for (double& x : row) {
      x = std::ldexp(generator(),
                     6 * trial - 1130 + static_cast<int>(generator() % (1 + trial % 70)));
      exact += static_cast<long double>(x) * x;
    }
    SumOfSquares forward;
    for (const double x : row) forward.add(x, 0);
    std::shuffle(row.begin(), row.end(), generator);
    std::array<SumOfSquares, 7> shares;
    for (std::size_t i = 0; i < row.size(); ++i) shares[i % 7].add(row[i], 0);
    SumOfSquares merged;
    for (const SumOfSquares& share : shares) merged.merge(share);

    EXPECT_EQ(std::tie(merged.bin, merged.upper, merged.lower),
              std::tie(forward.bin, forward.upper, forward.lower));
    const long double scaled = std::ldexp(exact, 2 * forward.shift(limit));
    EXPECT_LE(scaled, limit);
    EXPECT_GT(scaled, limit / 4.1);
  }
}

// A GPU's division, with the host's doubles standing in for its subnormal floats.
TEST(Moduli, HaveReciprocalsThatDivideEveryWeightedSum) {
  for (const Precision precision : {Precision::Double, Precision::ComplexDouble}) {
    const Format format{precision, most_moduli(precision)};
    for (int plane = 0; plane < format.planes(); plane += format.parts()) {
      const SumReduction& by = moduli_of(format).sums[plane];
      const int p = -by.minus_modulus;
      int wrong = 0;
      for (int sum = 0; sum < 1 << 21; ++sum) {
        const double quotient = sum * static_cast<double>(by.reciprocal);
        wrong += static_cast<int>(quotient) == sum / p ? 0 : 1;
        wrong += std::lrint(quotient) == (sum + p / 2) / p ? 0 : 1;
      }
      EXPECT_EQ(wrong, 0) << p;
    }
  }
}

void expect_each_tile_once(int rows, int cols, Fill fill) {
  std::multiset<std::pair<int, int>> expected;
  for (int i = 0; i < rows * cols; ++i) {
    if (touches(fill, i % rows, i / rows)) expected.emplace(i % rows, i / rows);
  }
  const device::TileOrder order(rows, cols, fill);
  std::multiset<std::pair<int, int>> taken;
  for (int i = 0; i < order.count(); ++i) taken.emplace(order.at(i).row, order.at(i).col);
  EXPECT_EQ(taken, expected) << rows << " by " << cols;
}

TEST(TileOrder, TakesEachTileOnce) {
  for (const Fill fill : {Fill::Full, Fill::Lower, Fill::Upper}) {
    for (const int rows : {1, 2, 7, 8, 9, 16, 27}) {
      for (const int cols : {1, 3, 8, 9, 17, 24}) expect_each_tile_once(rows, cols, fill);
    }
  }
}

TEST(ResidueArguments, AreChecked) {
  EXPECT_THROW(validate(Format{Precision::Double, least_moduli - 1, 1}), InvalidArgument);
  EXPECT_THROW(validate(Format{Precision::Single, 15, 1}), InvalidArgument);
  EXPECT_THROW(validate(Format{.depth = most_depth + 1}), InvalidArgument);

  const Format format{.depth = 4};
  const Records records{nullptr, format.record_bytes(), 3};
  EXPECT_THROW(host::convert(format, {nullptr, 2, 3}, records), InvalidArgument);
  EXPECT_THROW(host::convert(format, {nullptr, 3, 3, Op::Trans}, records), InvalidArgument);
  EXPECT_THROW(host::convert(format, {nullptr, 3, 2}, records), InvalidArgument);
  EXPECT_THROW(host::convert(format, {nullptr, 3, 3}, {nullptr, records.stride - 16, 3}),
               InvalidArgument);
  EXPECT_THROW(host::convert(format, {nullptr, 3, 3}, {nullptr, records.stride + 8, 3}),
               InvalidArgument);
  EXPECT_THROW(host::multiply({format, records, records, nullptr, 2}), InvalidArgument);
}

}  // namespace
}  // namespace tilesolve::detail::residues::tests
