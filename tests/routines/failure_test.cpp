#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "tests/support/cases.hpp"

namespace tilesolve::testing {
namespace {

class BadValues : public OnEachMachine {};
RUN_ON_EACH_MACHINE(BadValues);

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Expected>
Index info_from(const std::function<void()>& call) {
  try {
    call();
  } catch (const Expected& error) {
    return error.info();
  }
  return 0;
}

Index info_of_inverting(const Case& c, const Dense& a) {
  const Placed placed(c, a, c.uplo);
  return info_from<NotPositiveDefinite>([&] { invert(placed.matrix(), c.uplo); });
}

TEST_P(BadValues, InfoIsTheFirstBadPivot) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n == 0) return;
    Dense a = c.positive_definite();
    const Index row = between(c.random, 0, c.n - 1);
    a(c.n - 1, c.n - 1) = -1;
    const std::array bad_pivots{-1.0, 0.0, std::nan(""), infinity, -infinity};
    a(row, row) = bad_pivots.at(between(c.random, 0, 4));
    EXPECT_EQ(info_of_inverting(c, a), row + 1) << "the pivot was " << a(row, row);
  });
}

TEST_P(BadValues, ANonFiniteEntryFailsAtItsRow) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n < 2) return;
    Dense a = c.positive_definite();
    const Index row = between(c.random, 1, c.n - 1);
    const Index col = between(c.random, 0, row - 1);
    a(row, col) = a(col, row) = c.one_of<bool>(2) ? std::nan("") : infinity;
    EXPECT_EQ(info_of_inverting(c, a), row + 1) << a(row, col) << " was in column " << col;
  });
}

// Complex data is left out, since BLAS libraries differ in which parts become NaN.
TEST_P(BadValues, AProductPassesInfinityAndNanOnAsPlainLoopsDo) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n == 0 || is_complex(c.precision)) return;
    Dense a = c.general(c.side(), c.n);
    Dense b = c.general(c.n, c.side());
    const auto any_of = [&](Dense& x) -> Value& {
      return x.values[between(c.random, 0, std::ssize(x.values) - 1)];
    };
    any_of(a) = infinity;
    any_of(b) = 0;
    any_of(b) = c.one_of<bool>(2) ? std::nan("") : -infinity;
    const Dense start = c.general(a.rows, b.cols);
    const Placed placed(c, start);
    gemm(Op::NoTrans, Op::NoTrans, -2, Placed(c, a).matrix(), Placed(c, b).matrix(), 1,
         placed.matrix());
    const Dense found = placed.result();
    for_each_index(a.rows, b.cols, Part::Full, [&](Index i, Index j) {
      double expected = start(i, j).real();
      for (Index k = 0; k < c.n; ++k) expected -= 2 * a(i, k).real() * b(k, j).real();
      EXPECT_THAT(found(i, j).real(), ::testing::NanSensitiveDoubleNear(expected, 1e-3));
    });
  });
}

TEST_P(BadValues, EachDeviceReportsItsPivotAndTheContextLivesOn) {
  Random random(1);
  const Case c{random, guarded(), Precision::Double, Uplo::Lower, Residence::Owned, 5, 43};
  const Dense good = c.positive_definite();
  for (Index row = 2; row < c.n; row += c.tile_size) {
    Dense bad = good;
    bad(row, row) = -1;
    const Placed placed(c, bad, c.uplo);
    potrf(c.uplo, placed.matrix());
    EXPECT_EQ(info_from<NotPositiveDefinite>([] { context().wait(); }), row + 1);
  }
  const Placed placed(c, good, c.uplo);
  invert(placed.matrix());
  EXPECT_TRUE(agree(placed.result(), lapack_inverse(c.uplo, good), Part::Lower, c.precision));
}

TEST_P(BadValues, AZeroOnAFactorsDiagonalLeavesItUnchanged) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n == 0) return;
    Dense a = c.positive_definite();
    const Index row = between(c.random, 0, c.n - 1);
    a(row, row) = a(c.n - 1, c.n - 1) = 0;
    const Placed placed(c, a, c.uplo);
    EXPECT_EQ(info_from<Singular>([&] { trtri(c.uplo, Diag::NonUnit, placed.matrix()); }), row + 1);
    EXPECT_EQ(info_from<Singular>([&] { potri(c.uplo, placed.matrix()); }), row + 1);
    EXPECT_TRUE(agree(placed.result(), a, part_of(c.uplo), c.precision, 0));
  });
}

TEST_P(BadValues, TheFactorOfTheInverseNamesTheUsersRow) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n == 0) return;
    Dense a = c.positive_definite();
    const Index row = between(c.random, 0, c.n - 1);
    a(0, 0) = a(row, row) = -1;
    const Placed placed(c, a, c.uplo);
    EXPECT_EQ(info_from<NotPositiveDefinite>([&] { factor_of_inverse(placed.matrix(), c.uplo); }),
              row + 1);
  });
}

TEST_P(BadValues, ASolveThatCannotFactorLeavesBAlone) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n == 0) return;
    Dense a = c.positive_definite();
    const Index row = between(c.random, 0, c.n - 1);
    a(row, row) = row > 0 && c.one_of<bool>(2) ? 1e-9 : -1;
    const Dense b = c.general(c.n, c.side());
    const Placed placed_b(c, b);
    EXPECT_EQ(info_from<NotPositiveDefinite>(
                  [&] { posv(c.uplo, Placed(c, a, c.uplo).matrix(), placed_b.matrix()); }),
              row + 1);
    EXPECT_EQ(info_from<NotPositiveDefinite>(
                  [&] { solve_mixed(Placed(c, a, c.uplo).matrix(), placed_b.matrix(), c.uplo); }),
              row + 1);
    EXPECT_TRUE(agree(placed_b.result(), b, Part::Full, c.precision, 0));
  });
}

TEST_P(BadValues, AnInverseThatOverflowsIsNoSuccess) {
  Random random(1);
  const Case c{random, guarded(), Precision::Double, Uplo::Lower, Residence::Owned, 2, 5};
  Dense a(c.n, c.n);
  for (Index i = 0; i < c.n; ++i) a(i, i) = i == 3 ? 1e-310 : 1;
  EXPECT_THROW(invert(Placed(c, a, c.uplo).matrix()), NumericalError);
  EXPECT_THROW(factor_of_inverse(Placed(c, a, c.uplo).matrix(), c.uplo), NumericalError);
  EXPECT_THROW(static_cast<void>(cholesky(Placed(c, a, c.uplo).matrix()).inverse_diagonal()),
               NumericalError);
}

}  // namespace
}  // namespace tilesolve::testing
