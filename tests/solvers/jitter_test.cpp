#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/cases.hpp"

namespace tilesolve::testing {
namespace {

class Jittering : public OnEachMachine {};
RUN_ON_EACH_MACHINE(Jittering);

Dense shifted(Dense a, double shift) {
  for (Index i = 0; i < a.rows; ++i) a(i, i) += shift;
  return a;
}

double mean_diagonal(const Dense& a) {
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) sum += a(i, i).real();
  return sum / static_cast<double>(a.rows);
}

// One row stands apart, with an eigenvalue of about `relative` times the mean diagonal entry.
Dense with_eigenvalue(const Case& c, Index row, double relative) {
  Dense a = c.positive_definite();
  for (Index i = 0; i < c.n; ++i) a(i, row) = a(row, i) = 0;
  a(row, row) = static_cast<float>(relative * mean_diagonal(a));
  return a;
}

class CountingSource final : public Source {
 public:
  explicit CountingSource(Dense values) : values_(std::move(values)) {}
  void load(Uplo /*uplo*/, const Matrix& a) const override {
    ++loads;
    upload(values_, a);
  }
  void load_columns(Index /*first*/, const Matrix& /*columns*/) const override { ADD_FAILURE(); }

  mutable int loads = 0;

 private:
  Dense values_;
};

TEST_P(Jittering, AFixedAmountIsAddedAndAutoAddsNothingNeedless) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const bool fixed = c.one_of<bool>(2);
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    const JitteredInversion found =
        invert(placed.matrix(), c.uplo, fixed ? Jitter::fixed(2.5) : Jitter::automatic());
    EXPECT_EQ(found.jitter, fixed ? 2.5 : 0);
    EXPECT_TRUE(agree(placed.result(), lapack_inverse(c.uplo, shifted(a, found.jitter)),
                      part_of(c.uplo), c.precision));
  });
}

TEST_P(Jittering, AutoTakesTheLeastThatWorksFromTheOriginalValues) {
  int turn = 0;
  for_each_case(GetParam(), guarded(), [&](const Case& c) {
    if (c.n < 2) return;
    const Dense a = with_eigenvalue(c, between(c.random, 0, c.n - 1), -3e-6);
    const Placed placed(c, a, c.uplo);
    const double expected = 1e-5 * mean_diagonal(a);
    const Dense jittered = shifted(a, expected);
    if (++turn % 4 == 0) {
      const Dense b = c.general(c.n, 2);
      const Placed x(c, b);
      EXPECT_NEAR(solve_mixed(placed.matrix(), x.matrix(), c.uplo, Jitter::automatic()).jitter,
                  expected, 1e-12 * expected);
      EXPECT_TRUE(agree(x.result(), lapack_solution(jittered, b), Part::Full, c.precision));
      return;
    }
    const bool of_inverse = turn % 4 == 1;
    const Cholesky factor = of_inverse
                                ? factor_of_inverse(placed.matrix(), c.uplo, Jitter::automatic())
                                : cholesky(placed.matrix(), c.uplo, Jitter::automatic());
    EXPECT_NEAR(factor.jitter(), expected, 1e-12 * expected);
    EXPECT_TRUE(
        agree(placed.result(),
              lapack_factor(c.uplo, of_inverse ? lapack_inverse(c.uplo, jittered) : jittered),
              part_of(c.uplo), c.precision));
  });
}

TEST_P(Jittering, AutoLoadsASourceAgainAndPutsAHopelessMatrixBack) {
  Random random(2);
  const Case c{random, guarded(), Precision::Double, Uplo::Upper, Residence::Owned, 8, 30};
  const Dense nearly = with_eigenvalue(c, 11, -3e-9);
  const CountingSource source(nearly);
  EXPECT_NEAR(
      cholesky(Placed(c, nearly, c.uplo).matrix(), c.uplo, Jitter::automatic(source)).jitter() /
          mean_diagonal(nearly),
      1e-8, 1e-20);
  EXPECT_EQ(source.loads, 3);

  const Dense hopeless = with_eigenvalue(c, 11, -0.02);
  const Placed placed(c, hopeless, c.uplo);
  EXPECT_THAT([&] { invert(placed.matrix(), c.uplo, Jitter::automatic()); },
              ::testing::ThrowsMessage<NotPositiveDefinite>(
                  ::testing::HasSubstr("row 12, even with a jitter of 0.17")));
  EXPECT_TRUE(agree(placed.result(), hopeless, Part::Upper, c.precision, 0));
  EXPECT_THROW(Jitter::fixed(std::nan("")), InvalidArgument);
}

}  // namespace
}  // namespace tilesolve::testing
