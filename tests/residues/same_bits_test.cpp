#include <cmath>

#include "tests/residues/support.hpp"

// A GPU against the host, and against itself on shapes too large for the host.

namespace tilesolve::detail::residues::tests {
namespace {

class ResiduesOnGpu : public OnMachine {
 protected:
  /// Its rows and columns have scales of their own, over much of the exponent range.
  static Array wild(Index rows, Index cols, unsigned seed, Op op = Op::NoTrans) {
    const Index step = is_single(precision()) ? 5 : 45;
    Array x = random(rows, cols, seed, op);
    x.assign([&](Index i, Index l) {
      return x.at(i, l) *
             std::ldexp(1.0L, static_cast<int>((i * 7 % 23 - 14) * step + l % 41 - 40));
    });
    return x;
  }

  std::unique_ptr<Machine> host = make_host();
};

TEST_P(ResiduesOnGpu, ConvertsAsTheHostDoes) {
  for (const Op op : {Op::NoTrans, Op::Trans, Op::ConjTrans}) {
    for (const auto& [rows, depth] : {std::pair<Index, Index>{1101, 13}, {19, 8200}}) {
      const Format format{precision(), op == Op::Trans ? most_moduli(precision()) : 7, depth};
      const Array a = wild(rows, depth, 1, op);
      std::vector<int> exponents(depth);
      for (Index l = 0; l < depth; ++l) exponents[l] = static_cast<int>(l * 5 % 37 - 18);
      EXPECT_TRUE(machine->convert(format, a).bytes == host->convert(format, a).bytes);
      EXPECT_TRUE(machine->convert(format, a, exponents, -1).bytes ==
                  host->convert(format, a, exponents, -1).bytes);
    }
  }
}

TEST_P(ResiduesOnGpu, MultipliesAsTheHostDoes) {
  const Converted a = host->convert(format_of(20), wild(301, 20, 1));
  const Converted b = host->convert(format_of(20), wild(283, 20, 2));
  for (const Options& options :
       {Options{.alpha = -1, .beta = 1},
        Options{.beta = 1, .fill = Fill::Lower, .conjugates_b = true},
        Options{.alpha = {0.3, 0.7}, .beta = {1.1, -0.2}, .fill = Fill::Upper}}) {
    Array c = wild(301, 283, 3);
    Array expected = c;
    machine->multiply(a, b, c, options);
    host->multiply(a, b, expected, options);
    EXPECT_TRUE(c.has_bits_of(expected));
  }
}

class LargeResidueProduct : public OnMachine {};

// These have more tiles than a GPU takes at once. The shallow ones give a block several pieces, and
// the deep ones make it leave each to another block.
TEST_P(LargeResidueProduct, HasTheSameBitsOnBothRoutesAndEveryRun) {
  const auto portable = make_gpu(Where::Portable);
  const Array old = random(5123, 2310, 3);
  for (const auto& [depth, fill] : {std::pair<Index, Fill>{200, Fill::Full},
                                    {2000, Fill::Lower},
                                    {4100, Fill::Full},
                                    {300, Fill::Upper}}) {
    const Converted a = machine->convert(format_of(depth), random(old.rows(), depth, 1));
    const Converted b = machine->convert(format_of(depth), random(old.cols(), depth, 2));
    const Options options{.alpha = -1, .beta = 1, .fill = fill, .conjugates_b = true};
    Array c = old;
    Array again = old;
    Array expected = old;
    machine->multiply(a, b, c, options);
    machine->multiply(a, b, again, options);
    portable->multiply(a, b, expected, options);
    EXPECT_TRUE(c.bytes() == expected.bytes()) << c.has_bits_of(expected).message();
    EXPECT_TRUE(c.bytes() == again.bytes());
  }
}

INSTANTIATE_TEST_SUITE_P(, ResiduesOnGpu,
                         testing::Combine(testing::Values(Where::Portable, Where::Fused),
                                          every_precision()),
                         OnMachine::name_of);
INSTANTIATE_TEST_SUITE_P(, LargeResidueProduct,
                         testing::Combine(testing::Values(Where::Fused), every_precision()),
                         OnMachine::name_of);

}  // namespace
}  // namespace tilesolve::detail::residues::tests
