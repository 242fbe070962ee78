#include <cmath>

#include "tests/support/cases.hpp"

namespace tilesolve::testing {
namespace {

class MixedSolve : public OnEachMachine {};
RUN_ON_EACH_MACHINE(MixedSolve);

TEST_P(MixedSolve, MatchesLapackAndKeepsA) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Dense b = c.general(c.n, c.one_of<bool>(2) ? 1 : c.side());
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    const MixedSolution solution = solve_mixed(placed_a.matrix(), placed_b.matrix(), c.uplo);
    EXPECT_FALSE(solution.fell_back);
    EXPECT_EQ(solution.iterations > 0, c.n > 0);
    EXPECT_LE(solution.iterations, 5);
    EXPECT_TRUE(agree(placed_b.result(), lapack_solution(a, b), Part::Full, c.precision));
    EXPECT_TRUE(agree(placed_a.result(), a, part_of(c.uplo), c.precision, 0));
  });
}

TEST_P(MixedSolve, IsIndifferentToUnits) {
  Random random(3);
  const Case c{random, guarded(), Precision::ComplexDouble, Uplo::Upper, Residence::HostArray,
               16,     50};
  const Dense a = c.positive_definite();
  const Dense b = c.general(c.n, 3);
  const auto unit = [](Index i) { return std::pow(10.0, static_cast<double>(i % 5 * 50 - 100)); };
  const std::array column_units{1e-90, 0.0, 1e90};
  Dense scaled_a = a;
  Dense scaled_b = b;
  for_each_index(c.n, c.n, Part::Full,
                 [&](Index i, Index j) { scaled_a(i, j) *= unit(i) * unit(j); });
  for_each_index(c.n, 3, Part::Full,
                 [&](Index i, Index j) { scaled_b(i, j) *= unit(i) * column_units.at(j); });

  const Placed placed(c, scaled_b);
  EXPECT_FALSE(
      solve_mixed(Placed(c, scaled_a, c.uplo).matrix(), placed.matrix(), c.uplo).fell_back);
  Dense x = placed.result();
  Dense expected = lapack_solution(a, b);
  for_each_index(c.n, 3, Part::Full, [&](Index i, Index j) {
    x(i, j) *= j == 1 ? unit(i) : unit(i) / column_units.at(j);
    if (j == 1) expected(i, j) = 0;
  });
  EXPECT_TRUE(agree(x, expected, Part::Full, c.precision));
}

// From where one step nearly does, through where plain refinement would stall, to where single
// precision cannot factor.
TEST_P(MixedSolve, ReachesADoublePrecisionBackwardErrorOrFallsBack) {
  const Index n = 120;
  const Matrix a = context().allocate_triangle(n, Precision::Double, Uplo::Lower, 32);
  const Matrix b = context().allocate(n, 2, Precision::Double, 32);
  const Matrix x = context().allocate(n, 2, Precision::Double, 32);
  TestMatrix(TestMatrix::Kind::Random, -n).load_columns(0, b);
  for (const double jitter : {1e-1, 3e-6, 1e-11}) {
    SCOPED_TRACE(jitter);
    const TestMatrix source(TestMatrix::Kind::Kernel, jitter);
    source.load(Uplo::Lower, a);
    lacpy(b, x);
    EXPECT_EQ(solve_mixed(a, x).fell_back, jitter < 1e-8);
    EXPECT_LT(solution_ratio(source, x, b), 1);
  }
}

TEST_P(MixedSolve, DoesNotTakeAHugeSolutionOfASingularSystem) {
  Random random(4);
  const Case c{random, guarded(), Precision::Double, Uplo::Lower, Residence::HostArray, 8, 5};
  for (int draw = 0; draw < 30; ++draw) {
    const Dense root = c.general(5, 4);
    const Placed a(c, blas_product(Op::NoTrans, root, Op::Trans, root, 1, 0, Dense(5, 5)));
    try {
      EXPECT_TRUE(solve_mixed(a.matrix(), Placed(c, c.general(5, 1)).matrix()).fell_back);
    } catch (const NotPositiveDefinite& error) {
      EXPECT_EQ(error.info(), 5);
    }
  }
}

TEST_P(MixedSolve, PassesANanOnByFallingBack) {
  std::array a{4.0, 2.0, 2.0, 2.0};
  std::array b{std::nan(""), 1.0, 6.0, 4.0};
  EXPECT_TRUE(
      solve_mixed(context().wrap(a.data(), 2, 2, 2), context().wrap(b.data(), 2, 2, 2)).fell_back);
  EXPECT_TRUE(std::isnan(b[1]));
  EXPECT_DOUBLE_EQ(b[2], 1);
  EXPECT_DOUBLE_EQ(b[3], 1);
}

}  // namespace
}  // namespace tilesolve::testing
