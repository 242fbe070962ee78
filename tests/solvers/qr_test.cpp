#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/cases.hpp"
#include "tests/support/general.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Dense of_any_shape(const Case& c) {
  const Index other = c.one_of<int>(4) > 0 ? c.side() : c.n;
  return c.uplo == Uplo::Lower ? c.general(c.n, other) : c.general(other, c.n);
}

// By LAPACK, from our storage.
Dense lapack_q(const Dense& factors, const Dense& tau) {
  Dense q = identity(factors.rows, factors.rows);
  if (tau.rows == 0) return q;
  LAPACKE_zunmqr(LAPACK_COL_MAJOR, 'L', 'N', q.m(), q.n(), tau.m(), factors.values.data(),
                 factors.ld(), tau.values.data(), q.values.data(), q.ld());
  return q;
}

class QrTest : public OnEachMachine {
 protected:
  static void for_each(const std::function<void(const Case&)>& test) {
    for_each_case(GetParam(), guarded(), test);
  }
};
RUN_ON_EACH_MACHINE(QrTest);

TEST_P(QrTest, FactorsInLapacksStorageAndFormsQ) {
  for_each([](const Case& c) {
    const Dense a = of_any_shape(c);
    const Index order = std::min(a.rows, a.cols);
    const Placed placed(c, a);
    const Placed tau(c, Dense(order, 1));
    geqrf(placed.matrix(), tau.matrix());
    const Dense factors = placed.result();
    const Dense whole_q = lapack_q(factors, tau.result());
    EXPECT_LT(geqrf_ratio(a, factors, whole_q, c.precision), lapack_threshold);
    EXPECT_LT(orthogonality_ratio(whole_q, c.precision), lapack_threshold);
    for (Index i = 0; i < order; ++i) EXPECT_EQ(factors(i, i).imag(), 0);

    const Index cols = std::array{order, a.rows, between(c.random, 0, a.rows)}.at(c.one_of<int>(3));
    const Placed q(c, Dense(a.rows, cols));
    ungqr(placed.matrix(), tau.matrix(), q.matrix());
    EXPECT_TRUE(
        agree(q.result(), trapezoid(Part::Full, whole_q, a.rows, cols), Part::Full, c.precision));
    EXPECT_LT(orthogonality_ratio(q.result(), c.precision), lapack_threshold);
  });
}

TEST_P(QrTest, AppliesQFromEitherSide) {
  for_each([](const Case& c) {
    const Dense a = of_any_shape(c);
    const Placed placed(c, a);
    const Placed tau(c, Dense(std::min(a.rows, a.cols), 1));
    geqrf(placed.matrix(), tau.matrix());
    const Dense q = lapack_q(placed.result(), tau.result());
    for (const Side side : {Side::Left, Side::Right}) {
      const Op op = c.one_of<bool>(2) ? Op::NoTrans : Op::ConjTrans;
      const Dense given =
          side == Side::Left ? c.general(a.rows, c.side()) : c.general(c.side(), a.rows);
      const Placed target(c, given);
      unmqr(side, op, placed.matrix(), tau.matrix(), target.matrix());
      const Dense expected = side == Side::Left
                                 ? blas_product(op, q, Op::NoTrans, given, 1, 0, given)
                                 : blas_product(Op::NoTrans, given, op, q, 1, 0, given);
      EXPECT_TRUE(agree(target.result(), expected, Part::Full, c.precision));
    }
  });
}

TEST_P(QrTest, SolvesTallAndWideProblemsAsLapackDoes) {
  for_each([](const Case& c) {
    Dense a = of_any_shape(c);
    const Index longer = std::max(a.rows, a.cols);
    // Well conditioned, so that the solutions can be compared.
    for (Index i = 0; i < std::min(a.rows, a.cols); ++i) a(i, i) = std::ceil(4 * std::sqrt(longer));
    const Dense b = c.general(a.rows, c.one_of<bool>(2) ? c.side() : 1);
    const Placed placed(c, a);
    const Placed sides(c, b);
    const Placed x(c, c.general(a.cols, b.cols));
    const std::vector<double> lengths = gels(placed.matrix(), sides.matrix(), x.matrix());
    EXPECT_EQ(sides.result().values, b.values);

    Dense factors = a;
    factors.values.resize(a.rows * (a.cols + 4));  // OpenBLAS 0.3.21's zgemv reads past a row's end
    Dense solution(longer, b.cols);
    for_each_index(b.rows, b.cols, Part::Full, [&](Index i, Index j) { solution(i, j) = b(i, j); });
    ASSERT_EQ(LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', a.m(), a.n(), b.n(), factors.values.data(),
                            a.ld(), solution.values.data(), solution.ld()),
              0);
    const Dense expected = trapezoid(Part::Full, solution, a.cols, b.cols);
    EXPECT_TRUE(agree(x.result(), expected, Part::Full, c.precision));

    const Dense r = blas_product(Op::NoTrans, a, Op::NoTrans, expected, -1, 1, b);
    ASSERT_EQ(std::ssize(lengths), b.cols);
    for (Index j = 0; j < b.cols; ++j) {
      EXPECT_NEAR(lengths[j], cblas_dznrm2(r.m(), r.values.data() + j * r.rows, 1),
                  lapack_threshold * std::sqrt(longer) * detail::unit_roundoff(c.precision));
    }
  });
}

class QrDetails : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped()) context_.emplace(ContextOptions{.backend = GetParam()});
  }

  Matrix holding(const Dense& values, Precision precision = Precision::Double,
                 Index tile_size = 40) {
    Matrix a = context_->allocate(values.rows, values.cols, precision, tile_size);
    upload(values, a);
    return a;
  }

  void expect_good_factors(const Dense& a, Precision precision, Index tile_size) {
    const Matrix factors = holding(a, precision, tile_size);
    const Matrix tau = holding(Dense(a.cols, 1), precision, tile_size);
    const Matrix q = holding(a, precision, tile_size);
    const Dense rounded = download(factors);
    geqrf(factors, tau);
    ungqr(factors, tau, q);
    EXPECT_LT(geqrf_ratio(rounded, download(factors), download(q), precision), 1);
    EXPECT_LT(orthogonality_ratio(download(q), precision), 3);
  }

  Random random{9};

 private:
  std::optional<Context> context_;
};
RUN_ON_EACH_BACKEND(QrDetails);

TEST_P(QrDetails, FactorsLargeAndTallPanels) {
  for (const Precision precision : all_precisions) {
    expect_good_factors(random_matrix(random, 2500, 333, precision), precision, 300);
    expect_good_factors(random_matrix(random, 40'000, 40, precision), precision, 9000);
    expect_good_factors(random_matrix(random, 90'000, 12, precision), precision, 9000);
  }
}

TEST_P(QrDetails, FactorsNearOverflowAndUnderflow) {
  for (const Precision precision : all_precisions) {
    for (const int sign : {-1, 1}) {
      Dense a = random_matrix(random, 150, 100, precision);
      for (Value& entry : a.values)
        entry *= std::ldexp(1.0, sign * (detail::is_single(precision) ? 100 : 970));
      expect_good_factors(a, precision, 70);
    }
  }
}

TEST_P(QrDetails, FactorsColumnsThatNeedNoReflection) {
  for (const Precision precision : all_precisions) {
    Dense a = trapezoid(Part::Upper, random_matrix(random, 150, 100, precision), 150, 100);
    for (Index i = 0; i < a.rows; ++i) a(i, 3) = a(i, 80) = 0;
    a(140, 50) = 1;
    a(20, 10) = 1e-170;
    expect_good_factors(a, precision, 70);
  }
}

TEST_P(QrDetails, NamesTheColumnOrRowThatLowersTheRank) {
  Dense tall = random_matrix(random, 100, 60, Precision::Double);
  Dense wide(60, 100);
  for (Index i = 0; i < tall.rows; ++i) tall(i, 44) = tall(i, 2) - tall(i, 41);
  for_each_index(60, 100, Part::Full, [&](Index i, Index j) { wide(i, j) = tall(j, i); });
  for (const auto& [a, text] :
       {std::pair{tall, "column 45"}, {wide, "row 45"}, {Dense(3, 2), "column 1"}}) {
    const Dense given = random_matrix(random, a.cols, 1, Precision::Double);
    const Matrix x = holding(given);
    try {
      gels(holding(a), holding(Dense(a.rows, 1)), x);
      ADD_FAILURE() << text;
    } catch (const Singular& error) {
      EXPECT_THAT(error.what(), HasSubstr(text));
      EXPECT_EQ(error.info(), a.rows == 3 ? 1 : 45);
    }
    EXPECT_EQ(download(x).values, given.values);
  }
}

TEST_P(QrDetails, DrawsTheLineOfFullRankByTheAngleBetweenColumns) {
  for (const double unit : {1.0, 0x1p-500, 0x1p500}) {
    const auto solve_with = [&](double angle) {
      Dense a = identity(100, 2);
      a(0, 1) = unit;
      a(1, 1) = unit * angle * 0x1p-52;
      gels(holding(a), holding(Dense(100, 1)), holding(Dense(2, 1)));
    };
    // The least singular value is the angle over sqrt(2), and the line is at 2 + sqrt(100).
    EXPECT_NO_THROW(solve_with(18));
    EXPECT_THROW(solve_with(16), Singular);
    EXPECT_THAT([&] { solve_with(std::nan("")); },
                ThrowsMessage<Singular>(HasSubstr("column 2 of the matrix holds a NaN")));
  }
}

TEST_P(QrDetails, FitsColumnsInAnyUnitsAndOrder) {
  const std::array<double, 3> means{1, 40, 5e4};  // an intercept, age and income
  const std::array<double, 3> coefficients{3, 0.5, 2e-4};
  for (const Index rows : {500, 200'000}) {
    std::array<Index, 3> places{0, 1, 2};
    const Dense spread = random_matrix(random, rows, 3, Precision::Single);
    do {
      Dense a(rows, 3);
      Dense b(rows, 1);
      for_each_index(rows, 3, Part::Full, [&](Index i, Index j) {
        a(i, places[j]) = means[j] * (j == 0 ? 1.0 : 1.0 + spread(i, j) / 2.0);
        b(i, 0) += a(i, places[j]) * coefficients[j];
      });
      const Matrix x = holding(Dense(3, 1), Precision::Single, 4096);
      gels(holding(a, Precision::Single, 4096), holding(b, Precision::Single, 4096), x);
      for (Index j = 0; j < 3; ++j)
        EXPECT_NEAR(download(x)(places[j], 0).real() / coefficients[j], 1, 1e-3) << rows;
    } while (std::ranges::next_permutation(places).found);
  }
}

TEST_P(QrDetails, FitsTimestampsBeforeOrAfterTheIntercept) {
  for (const Index times : {0, 1}) {
    Dense a(100, 2);
    Dense b(100, 1);
    for (Index i = 0; i < a.rows; ++i) {
      a(i, times) = 1.7e9 + 60 * static_cast<double>(i);
      a(i, 1 - times) = 1;
      b(i, 0) = static_cast<double>(i);
    }
    const Matrix x = holding(Dense(2, 1));
    gels(holding(a), holding(b), x);
    EXPECT_NEAR(download(x)(times, 0).real() * 60, 1, 1e-8);
    EXPECT_NEAR(download(x)(1 - times, 0).real() * 60 / -1.7e9, 1, 1e-8);
  }
}

TEST_P(QrDetails, NoticesAnInterceptBesideAllOfAGroupsDummies) {
  for (const Precision precision : {Precision::Single, Precision::Double}) {
    for (const Index rows : {30, 30'000, 200'000}) {
      for (Index intercept = 0; intercept < 4; ++intercept) {
        Dense a(rows, 4);
        for (Index i = 0; i < rows; ++i)
          a(i, intercept) = a(i, (intercept + 1 + 3 * i / rows) % 4) = 1;
        EXPECT_THROW(gels(holding(a, precision, 4096), holding(Dense(rows, 1), precision, 4096),
                          holding(Dense(4, 1), precision, 4096)),
                     Singular)
            << rows;
      }
    }
  }
}

TEST_P(QrDetails, NoticesADependenceAmongLongColumns) {
  for (const Precision precision : all_precisions) {
    for (const Index rows : {5, 20, 100, 300, 1000, 3000, 20000}) {
      // An intercept, the age and the year of birth, in each order.
      std::array<Index, 3> places{0, 1, 2};
      do {
        Dense a(rows, 3);
        for (Index i = 0; i < rows; ++i) {
          const auto age = static_cast<double>(i < 2 ? 18 + 11 * i : between(random, 18, 29));
          a(i, places[0]) = 1;
          a(i, places[1]) = age;
          a(i, places[2]) = 2024 - age;
        }
        const auto solve = [&] {
          gels(holding(a, precision), holding(Dense(rows, 1), precision),
               holding(Dense(3, 1), precision));
        };
        EXPECT_THAT(solve, ThrowsMessage<Singular>(HasSubstr("full rank"))) << rows;
        if (detail::is_single(precision)) continue;
        a(0, places[1]) += 1;
        EXPECT_NO_THROW(solve()) << rows;
      } while (std::ranges::next_permutation(places).found);
    }
  }
}

TEST_P(QrDetails, SolvesNearOverflowAndUnderflow) {
  for (const double scale : {0x1p1000, 0x1p-1000}) {
    for (const auto& [rows, cols] : {std::pair{3, 2}, {2, 3}}) {
      Dense a(rows, cols);
      Dense b(rows, 1);
      a(0, 0) = a(0, 1) = a(1, 0) = b(0, 0) = b(1, 0) = scale;
      a(1, 1) = scale * (1 + 0x1p-20);
      const Matrix x = holding(Dense(cols, 1));
      gels(holding(a), holding(b), x);
      EXPECT_TRUE(agree(download(x), identity(cols, 1), Part::Full, Precision::Double, 0x1p25));
    }
  }
}

TEST_P(QrDetails, GivesEachColumnItsOwnResidualNorm) {
  const std::vector<double> sizes{1e300, 1, 1e-300, 0, std::nan("")};
  Dense b(3, std::ssize(sizes));
  for (Index j = 0; j < b.cols; ++j) {
    b(1, j) = 3 * sizes[j];
    b(2, j) = 4 * sizes[j];
  }
  const auto lengths = gels(holding(identity(3, 1)), holding(b), holding(Dense(1, b.cols)));
  for (Index j = 0; j < b.cols; ++j)
    EXPECT_THAT(lengths[j], ::testing::NanSensitiveDoubleEq(5 * sizes[j]));
}

TEST_P(QrDetails, GivesNoResidualOfZeroBesideANan) {
  Dense b(2, 2);
  b(1, 1) = std::nan("");
  for (const Index cols : {2, 3}) {
    EXPECT_THAT(gels(holding(identity(2, cols)), holding(b), holding(Dense(cols, 2))),
                ::testing::ElementsAre(0, ::testing::IsNan()));
  }
}

TEST_P(QrDetails, RefusesBadArguments) {
  const auto refusal = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  const Matrix a = holding(Dense(5, 3), Precision::ComplexDouble);
  const Matrix tau = holding(Dense(3, 1), Precision::ComplexDouble);
  const Matrix b = holding(Dense(5, 1), Precision::ComplexDouble);
  EXPECT_THAT([&] { geqrf(a, b); }, refusal("must be 3 x 1"));
  EXPECT_THAT([&] { geqrf(a, holding(Dense(3, 1))); }, refusal("different precisions"));
  EXPECT_THAT([&] { unmqr(Side::Left, Op::Trans, a, tau, b); }, refusal("NoTrans or ConjTrans"));
  EXPECT_THAT([&] { unmqr(Side::Right, Op::NoTrans, a, tau, b); }, refusal("order of Q"));
  EXPECT_THAT([&] { ungqr(a, tau, holding(Dense(5, 6))); }, refusal("cannot be 5 x 6"));
  EXPECT_THAT([&] { ungqr(a, tau, a); }, refusal("also be an input"));
  EXPECT_THAT([&] { gels(a, b, b); }, refusal("rows of X"));
}

}  // namespace
}  // namespace tilesolve::testing
