#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/cases.hpp"
#include "tests/support/general.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct LapackLu {
  explicit LapackLu(Dense a) : factors(std::move(a)) {
    std::vector<int> pivots(std::min(factors.rows, factors.cols) + 1);
    info = LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, factors.m(), factors.n(), factors.values.data(),
                               factors.ld(), pivots.data());
    ipiv.assign(pivots.begin(), pivots.end() - 1);
  }

  Dense factors;
  std::vector<Index> ipiv;
  Index info;
};

template <class Function>
Index info_of_singular(Function function) {
  try {
    function();
  } catch (const Singular& error) {
    return error.info();
  }
  return 0;
}

class LuTest : public OnEachMachine {
 protected:
  static void for_each(const std::function<void(const Case&)>& test) {
    for_each_case(GetParam(), guarded(), test);
  }
};
RUN_ON_EACH_MACHINE(LuTest);

TEST_P(LuTest, FactorsAnyShapeWithLapacksPivots) {
  for_each([](const Case& c) {
    const Index other = c.one_of<bool>(2) ? c.side() : c.n;
    const Dense a = c.uplo == Uplo::Lower ? c.general(c.n, other) : c.general(other, c.n);
    const Placed placed(c, a);
    std::vector<Index> ipiv(std::min(a.rows, a.cols));
    getrf(placed.matrix(), ipiv);
    const Dense factors = placed.result();
    EXPECT_LT(getrf_ratio(a, factors, ipiv, c.precision), 1);
    // Single precision can break a near tie the other way, but keeps L as small.
    if (!detail::is_single(c.precision)) {
      EXPECT_EQ(ipiv, LapackLu(a).ipiv);
    }
    double largest = 0;
    for_each_index(a.rows, a.cols, Part::Lower, [&](Index i, Index j) {
      if (i > j) largest = std::max(largest, std::abs(factors(i, j)));
    });
    EXPECT_LE(largest, is_complex(c.precision) ? std::sqrt(2.0) : 1);
  });
}

TEST_P(LuTest, FactorsWithoutPivotingOnRequest) {
  for_each([](const Case& c) {
    // Pivoting would swap these rows, though they need none.
    Dense a = c.uplo == Uplo::Lower ? c.general(c.n, c.side()) : c.general(c.side(), c.n);
    std::vector<Index> ipiv(std::min(a.rows, a.cols));
    for (Index i = 0; i < std::ssize(ipiv); ++i)
      a(i, i) = static_cast<double>(2 * std::ssize(ipiv));
    if (a.rows > 1 && a.cols > 0) a(a.rows - 1, 0) = 2.0 * a(0, 0);
    const Placed placed(c, a);
    getrf(placed.matrix(), ipiv, Pivoting::None);
    std::vector<Index> no_swaps(ipiv.size());
    std::iota(no_swaps.begin(), no_swaps.end(), 1);
    EXPECT_EQ(ipiv, no_swaps);
    EXPECT_LT(getrf_ratio(a, placed.result(), ipiv, c.precision), lapack_threshold);
  });
}

TEST_P(LuTest, SolvesWithEachOp) {
  for_each([](const Case& c) {
    const Dense a = c.general(c.n, c.n);
    const Placed placed(c, a);
    const Lu lu(placed.matrix());
    for (const Op op : {Op::NoTrans, Op::Trans, Op::ConjTrans}) {
      const Dense b = c.general(c.n, c.one_of<bool>(2) ? c.side() : 1);
      const Placed x(c, b);
      lu.solve(x.matrix(), op);
      EXPECT_LT(getrs_ratio(op, a, x.result(), b, c.precision), lapack_threshold);
    }
  });
}

TEST_P(LuTest, InvertsAndFindsTheSignedDeterminant) {
  for_each([](const Case& c) {
    const Dense a = c.general(c.n, c.n);
    const LapackLu reference(a);
    Determinant expected;
    for (Index i = 0; i < c.n; ++i) {
      const Value pivot = reference.factors(i, i);
      expected.sign *= (reference.ipiv[i] == i + 1 ? pivot : -pivot) / std::abs(pivot);
      expected.log_magnitude += std::log(std::abs(pivot));
    }

    const Placed placed(c, a);
    Lu lu(placed.matrix());
    const Determinant found = lu.log_determinant();
    const double rcond = lu.rcond(one_norm(a));
    std::move(lu).inverse();
    const Dense x = placed.result();
    EXPECT_LT(getri_ratio(a, x, c.precision), 3);

    const double condition = std::max(one_norm(a) * one_norm(x), 1.0);
    const double tolerance = lapack_threshold * condition * detail::unit_roundoff(c.precision);
    EXPECT_LT(std::abs(found.sign - expected.sign), is_complex(c.precision) ? tolerance : 1e-15);
    EXPECT_NEAR(found.log_magnitude, expected.log_magnitude, tolerance);
    EXPECT_GE(rcond * condition, 1 - tolerance);
    EXPECT_LT(rcond * condition, 10);
  });
}

TEST_P(LuTest, FinishesASingularMatrixAndNamesItsFirstZeroPivot) {
  for_each([](const Case& c) {
    if (c.n == 0) return;
    Dense a = c.general(c.n, c.n);
    const Index column = between(c.random, 0, c.n - 1);
    for (Index i = 0; i < c.n; ++i) a(i, column) = a(i, c.n - 1) = 0;
    const Dense b = c.general(c.n, 2);
    const Placed placed(c, a);
    const Placed sides(c, b);
    std::vector<Index> ipiv(c.n);
    EXPECT_EQ(info_of_singular([&] { gesv(placed.matrix(), ipiv, sides.matrix()); }), column + 1);
    const Dense factors = placed.result();
    EXPECT_LT(getrf_ratio(a, factors, ipiv, c.precision), 1);
    EXPECT_EQ(sides.result().values, b.values);

    EXPECT_EQ(info_of_singular([&] { getri(placed.matrix(), ipiv); }), column + 1);
    EXPECT_EQ(placed.result().values, factors.values);
    const Determinant zero = log_determinant(placed.matrix(), ipiv);
    EXPECT_EQ(zero.sign, 0.0);
    EXPECT_EQ(zero.log_magnitude, -std::numeric_limits<double>::infinity());
  });
}

class LuDetails : public OnEachBackend {
 protected:
  static Matrix holding(const Dense& values, Precision precision, Index tile_size) {
    Matrix a =
        Context({.backend = GetParam()}).allocate(values.rows, values.cols, precision, tile_size);
    upload(values, a);
    return a;
  }

  Random random{8};
};
RUN_ON_EACH_BACKEND(LuDetails);

TEST_P(LuDetails, TakesTheFirstOfEqualPivots) {
  // Columns of signs tie at every step, and the arithmetic is exact for the first few.
  Dense a(1500, 3);
  for (Value& entry : a.values) entry = between(random, 0, 1) == 0 ? -1 : 1;
  std::vector<Index> ipiv(a.cols);
  getrf(holding(a, Precision::Double, 700), ipiv);
  EXPECT_EQ(ipiv, LapackLu(a).ipiv);
}

TEST_P(LuDetails, FollowsOneRowThroughManySwaps) {
  // Each pivot is in the last row, where the swap before has just put it.
  const Index n = 90;
  Dense a(n, n);
  for (Index i = 0; i < n; ++i) a(i, (i + 1) % n) = static_cast<double>(i + 1);
  const Matrix factors = holding(a, Precision::Double, 40);
  std::vector<Index> ipiv(n);
  getrf(factors, ipiv);
  EXPECT_EQ(ipiv, std::vector<Index>(n, n));
  EXPECT_EQ(log_determinant(factors, ipiv).sign, -1.0);
  EXPECT_EQ(getrf_ratio(a, download(factors), ipiv, Precision::Double), 0);
}

TEST_P(LuDetails, FactorsLargeAndTallPanels) {
  struct Shape {
    Index rows, cols, tile_size;
  };
  for (const Precision precision : all_precisions) {
    for (const auto [rows, cols, tile_size] :
         {Shape{2500, 333, 300}, {40'000, 70, 9000}, {90'000, 45, 33}}) {
      const Dense a = random_matrix(random, rows, cols, precision);
      const Matrix factors = holding(a, precision, tile_size);
      std::vector<Index> ipiv(cols);
      getrf(factors, ipiv);
      EXPECT_LT(getrf_ratio(a, download(factors), ipiv, precision), 1) << rows;
    }
  }
}

TEST_P(LuDetails, UndoesTheSwapsOfATileOfManyRows) {
  const Matrix a = Context({.backend = GetParam()}).allocate(9000, 60, Precision::Double, 8500);
  RandomMatrix().load_columns(0, a);
  std::vector<Index> ipiv(a.cols());
  getrf(a, ipiv);
  EXPECT_LT(lu_ratio(RandomMatrix(), a, ipiv), 3);
}

// The host lists a few hundred at a time.
TEST_P(LuDetails, AppliesManySwapsOfOneTileInEitherDirection) {
  const Dense a = random_matrix(random, 700, 700, Precision::Double);
  const Dense b = random_matrix(random, 700, 2, Precision::Double);
  const Matrix factors = holding(a, Precision::Double, 700);
  std::vector<Index> ipiv(a.rows);
  getrf(factors, ipiv);
  for (const Op op : {Op::NoTrans, Op::Trans}) {
    const Matrix x = factors.context().allocate(b.rows, b.cols, Precision::Double, 700);
    upload(b, x);
    getrs(op, factors, ipiv, x);
    EXPECT_LT(getrs_ratio(op, a, download(x), b, Precision::Double), lapack_threshold);
  }
}

TEST_P(LuDetails, RefusesWhatIsNotFinite) {
  for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    Dense a = random_matrix(random, 100, 100, Precision::Double);
    a(77, 50) = bad;
    EXPECT_THAT([&] { Lu(holding(a, Precision::Double, 32)); },
                ThrowsMessage<Singular>(HasSubstr("column 51 is not finite")));
  }
  Dense tiny = identity(3, 3);
  tiny(1, 1) = 1e-310;
  EXPECT_THAT([&] { Lu(holding(tiny, Precision::Double, 2)).inverse(); },
              ThrowsMessage<Singular>(HasSubstr("inverse is not finite")));
}

TEST_P(LuDetails, DoesNotTakeAnOverflowForAZeroDeterminant) {
  Dense a(3, 3);
  a.values = {1e308, -1e308, 0, 1e308, 1e308, 1, 0, 1, 0};
  const Matrix factors = holding(a, Precision::Double, 2);
  std::vector<Index> ipiv(3);
  EXPECT_EQ(info_of_singular([&] { getrf(factors, ipiv); }), 2);
  EXPECT_TRUE(std::isnan(log_determinant(factors, ipiv).log_magnitude));
}

TEST_P(LuDetails, SaysWhenPivotingMayHelp) {
  Dense a(2, 2);
  a(0, 1) = a(1, 0) = 1;
  EXPECT_THAT([&] { Lu(holding(a, Precision::Double, 2), Pivoting::None); },
              ThrowsMessage<Singular>(HasSubstr("needs pivoting: the pivot of column 1")));
}

TEST_P(LuDetails, RefusesBadArguments) {
  Context context({.backend = GetParam()});
  const Matrix a = context.allocate(3, 3, Precision::Double);
  const Matrix b = context.allocate(3, 1, Precision::Double);
  const auto refusal = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  std::vector<Index> ipiv{0, 1, 2};
  EXPECT_THAT([&] { getrs(Op::NoTrans, a, ipiv, b); }, refusal("entry 1 of ipiv is 0"));
  ipiv = {1, 4, 3};
  EXPECT_THAT([&] { getri(a, ipiv); }, refusal("entry 2 of ipiv is 4"));
  EXPECT_THAT([&] { getrf(b, ipiv); }, refusal("length of ipiv"));
  EXPECT_THAT([&] { Lu{b}; }, refusal("not square"));
  EXPECT_THAT([&] { gesv(a, ipiv, a); }, refusal("also be an input"));
  EXPECT_THAT([&] { Lu(context.allocate_triangle(3, Precision::Double)); },
              refusal("only a triangle"));
}

}  // namespace
}  // namespace tilesolve::testing
