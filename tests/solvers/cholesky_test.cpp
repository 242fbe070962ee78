#include <cmath>

#include "tests/support/cases.hpp"
#include "tests/support/lapack.hpp"

namespace tilesolve::testing {
namespace {

class CholeskyFamily : public OnEachMachine {};
RUN_ON_EACH_MACHINE(CholeskyFamily);

void expect_real_diagonal(const Dense& a) {
  for (Index i = 0; i < a.rows; ++i) ASSERT_EQ(a(i, i).imag(), 0) << "in row " << i;
}

TEST_P(CholeskyFamily, AFactorFromElsewhereIsAdopted) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Dense b = c.general(c.n, 2);
    const Placed factor(c, lapack_factor(c.uplo, a), c.uplo);
    const Placed x(c, b);
    const Cholesky adopted = Cholesky::from_factor(factor.matrix(), c.uplo);
    expect_close(adopted.log_determinant(), log_determinant_of(a), c.precision);
    adopted.solve(x.matrix());
    EXPECT_TRUE(agree(x.result(), lapack_solution(a, b), Part::Full, c.precision));
  });
  double zero = 0;
  EXPECT_THROW(Cholesky::from_factor(context().wrap(&zero, 1, 1, 1)), NotPositiveDefinite);
}

TEST_P(CholeskyFamily, PotrfMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    potrf(c.uplo, placed.matrix());
    const Dense factor = placed.result();
    EXPECT_TRUE(agree(factor, lapack_factor(c.uplo, a), part_of(c.uplo), c.precision));
    expect_real_diagonal(factor);
  });
}

TEST_P(CholeskyFamily, TrtriMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const auto diag = c.one_of<Diag>(2);
    Dense a = c.positive_definite();
    for (Value& value : a.values) value /= 64;  // so that a unit diagonal dominates too
    for (Index i = 0; i < c.n; ++i) a(i, i) += c.scalar() / 64.0;
    const Placed placed(c, a, c.uplo);
    trtri(c.uplo, diag, placed.matrix());
    LAPACKE_ztrtri(LAPACK_COL_MAJOR, letter(c.uplo), letter(diag), a.n(), a.values.data(), a.ld());
    EXPECT_TRUE(agree(placed.result(), a, part_of(c.uplo), c.precision));
  });
}

TEST_P(CholeskyFamily, LauumMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    lauum(c.uplo, placed.matrix());
    EXPECT_TRUE(agree(placed.result(), lapack_lauum(c.uplo, a), part_of(c.uplo), c.precision));
  });
}

TEST_P(CholeskyFamily, PotriAfterPotrfMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    potrf(c.uplo, placed.matrix());
    potri(c.uplo, placed.matrix());
    EXPECT_TRUE(agree(placed.result(), lapack_inverse(c.uplo, a), part_of(c.uplo), c.precision));
  });
}

TEST_P(CholeskyFamily, InvertMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    const Inversion inversion = invert(placed.matrix(), c.uplo);
    const Dense expected = lapack_inverse(c.uplo, a);
    const Dense found = placed.result();
    EXPECT_TRUE(agree(found, expected, part_of(c.uplo), c.precision));
    expect_real_diagonal(found);

    double trace = 0;
    for (Index i = 0; i < c.n; ++i) trace += expected(i, i).real();
    expect_close(inversion.trace_of_inverse, trace, c.precision);
    expect_close(inversion.log_determinant, log_determinant_of(a), c.precision);
  });
}

TEST_P(CholeskyFamily, FactorSolvesAndThenInverts) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Dense b = c.general(c.n, c.side());
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    Cholesky factor = cholesky(placed_a.matrix(), c.uplo);
    expect_close(factor.log_determinant(), log_determinant_of(a), c.precision);

    factor.solve(placed_b.matrix());
    EXPECT_TRUE(agree(placed_b.result(), lapack_solution(a, b), Part::Full, c.precision));

    std::move(factor).inverse();
    EXPECT_TRUE(agree(placed_a.result(), lapack_inverse(c.uplo, a), part_of(c.uplo), c.precision));
  });
}

TEST_P(CholeskyFamily, PosvMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Dense b = c.general(c.n, c.one_of<bool>(2) ? 1 : c.side());
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    posv(c.uplo, placed_a.matrix(), placed_b.matrix());
    EXPECT_TRUE(agree(placed_b.result(), lapack_solution(a, b), Part::Full, c.precision));
  });
}

TEST_P(CholeskyFamily, TheInversesDiagonalAndBothItsTrianglesMatchLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    Dense identity(c.n, c.n);
    for (Index i = 0; i < c.n; ++i) identity(i, i) = 1;
    const Dense expected = lapack_solution(a, identity);
    const auto expect_diagonal = [&](const std::vector<double>& found) {
      ASSERT_EQ(found.size(), c.n);
      for (Index i = 0; i < c.n; ++i) expect_close(found[i], expected(i, i).real(), c.precision);
    };
    const Placed used_up(c, a, c.uplo);
    expect_diagonal(cholesky(used_up.matrix(), c.uplo).inverse_diagonal());
    static_cast<void>(used_up.result());

    const Placed placed(c, a,
                        c.residence == Residence::Owned ? std::optional(c.uplo) : std::nullopt);
    Cholesky factor = cholesky(placed.matrix(), c.uplo);
    expect_diagonal(factor.inverse_diagonal());
    const Matrix inverse = std::move(factor).full_inverse();
    ASSERT_FALSE(inverse.triangle());
    EXPECT_TRUE(agree(c.residence == Residence::Owned ? download(inverse) : placed.result(),
                      expected, Part::Full, c.precision));
  });
}

TEST_P(CholeskyFamily, RcondMatchesLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    // One small row and column give the estimate a clear peak, which rounding does not move.
    Dense a = c.positive_definite();
    const Index small = between(c.random, 0, std::max<Index>(c.n - 1, 0));
    for_each_index(c.n, c.n, Part::Full, [&](Index i, Index j) {
      a(i, j) /= (i == small ? 8 : 1) * (j == small ? 8 : 1);
    });
    const Placed placed(c, a, c.uplo);
    const double norm_of_a = norm(Norm::One, c.uplo, placed.matrix());
    const Cholesky factor = cholesky(placed.matrix(), c.uplo);
    double expected = 0;
    LAPACKE_zpocon(LAPACK_COL_MAJOR, 'L', a.n(), lapack_factor(Uplo::Lower, a).values.data(),
                   a.ld(), norm_of_a, &expected);
    EXPECT_NEAR(factor.rcond(norm_of_a) / expected, 1, 1e-4);
    EXPECT_NEAR(factor.rcond() / expected, 1.25, 0.2501);

    Dense scaled = a;
    for_each_index(c.n, c.n, Part::Full,
                   [&](Index i, Index j) { scaled(i, j) /= std::sqrt(a(i, i) * a(j, j)); });
    const auto one_norm = [](const Dense& m) {
      return LAPACKE_zlanhe(LAPACK_COL_MAJOR, '1', 'L', m.n(), m.values.data(), m.ld());
    };
    const double exact =
        c.n == 0 ? 1 : 1 / (one_norm(scaled) * one_norm(lapack_inverse(Uplo::Lower, scaled)));
    EXPECT_NEAR(factor.scaled_rcond() / exact, 2, 1.0001);  // both its norms are lower bounds
  });
}

TEST_P(CholeskyFamily, TheFactorOfTheInverseMatchesLapacksThreeCalls) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    const Cholesky factor = factor_of_inverse(placed.matrix(), c.uplo);
    const Dense found = placed.result();
    EXPECT_TRUE(agree(found, lapack_factor(c.uplo, lapack_inverse(c.uplo, a)), part_of(c.uplo),
                      c.precision));
    expect_real_diagonal(found);
    expect_close(factor.log_determinant(), -log_determinant_of(a), c.precision);
  });
}

TEST_P(CholeskyFamily, ChecksPassOnAGeneratedMatrix) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const TestMatrix source(TestMatrix::Kind::Random);
    const Placed placed(c, Dense(c.n, c.n), c.uplo);
    source.load(c.uplo, placed.matrix());
    potrf(c.uplo, placed.matrix());
    EXPECT_LT(solve_ratio(source, c.uplo, placed.matrix()), 5);
    potri(c.uplo, placed.matrix());
    EXPECT_LT(inverse_ratio(source, c.uplo, placed.matrix()), 5);
    EXPECT_LT(full_inverse_ratio(source, c.uplo, placed.matrix()), 5);
    source.load(c.uplo, placed.matrix());
    factor_of_inverse(placed.matrix(), c.uplo);
    EXPECT_LT(inverse_factor_ratio(source, c.uplo, placed.matrix()), 5);
    static_cast<void>(placed.result());
  });
}

}  // namespace
}  // namespace tilesolve::testing
