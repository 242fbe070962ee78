#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "tests/support/cases.hpp"
#include "tests/support/general.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;
using ::testing::ThrowsMessage;

class Factor : public OnEachMachine {};
RUN_ON_EACH_MACHINE(Factor);

Dense part_from(const Dense& a, Index row, Index col, Index rows, Index cols) {
  Dense part(rows, cols);
  for_each_index(rows, cols, Part::Full,
                 [&](Index i, Index j) { part(i, j) = a(row + i, col + j); });
  return part;
}

TEST_P(Factor, WhitensAndUnwhitensByLWhicheverTriangleItHolds) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Dense l = trapezoid(Part::Lower, lapack_factor(Uplo::Lower, a), c.n, c.n);
    const Dense b = c.general(c.n, c.side());
    const Placed placed(c, a, c.uplo);
    const Placed white(c, b);
    const Placed coloured(c, b);
    const Cholesky factor = cholesky(placed.matrix(), c.uplo);
    factor.whiten(white.matrix());
    factor.unwhiten(coloured.matrix());
    EXPECT_TRUE(
        agree(white.result(), lapack_substitution(Op::NoTrans, a, b), Part::Full, c.precision));
    EXPECT_TRUE(agree(coloured.result(), blas_product(Op::NoTrans, l, Op::NoTrans, b, 1, 0, b),
                      Part::Full, c.precision));
  });
}

TEST_P(Factor, ExtendsToTheFactorOfTheWholeMatrix) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Index k = c.side() - 1;
    const Dense whole = random_positive_definite(c.random, c.n + k, c.precision);
    const Placed a(c, part_from(whole, 0, 0, c.n, c.n), c.uplo);
    const Placed cross(c, part_from(whole, 0, c.n, c.n, k));
    const Placed corner(c, part_from(whole, c.n, c.n, k, k), c.uplo);
    const Placed target(c, whole, c.uplo);
    const Cholesky factor = cholesky(a.matrix(), c.uplo);
    const Dense before = a.result();

    const Cholesky given = factor.extend(cross.matrix(), corner.matrix(), target.matrix());
    EXPECT_TRUE(agree(target.result(), lapack_factor(c.uplo, whole), part_of(c.uplo), c.precision));
    Cholesky own = factor.extend(cross.matrix(), corner.matrix());
    for (const double found : {own.log_determinant(), given.log_determinant()})
      expect_close(found, log_determinant_of(whole), c.precision);
    EXPECT_TRUE(agree(download(std::move(own).inverse()), lapack_inverse(c.uplo, whole),
                      part_of(c.uplo), c.precision));
    EXPECT_TRUE(agree(a.result(), before, part_of(c.uplo), c.precision, 0));
  });
}

TEST_P(Factor, AnExtensionThatFailsOrIsSingularSaysWhere) {
  std::vector<double> array{9, 3, 0, 3, 5, 0, 0, 0, 0};
  std::vector<double> cross{3, 3};
  const Cholesky factor = cholesky(context().wrap(array.data(), 2, 2, 3), Uplo::Upper);
  const auto extend = [&](double corner, const Jitter& jitter = {}) {
    return factor
        .extend(context().wrap(cross.data(), 2, 1, 2), context().wrap(&corner, 1, 1, 1),
                context().wrap(array.data(), 3, 3, 3), jitter)
        .log_determinant();
  };
  const std::vector<double> before = array;
  EXPECT_THAT([&] { extend(1.5); },
              Throws<NotPositiveDefinite>(Property(&NumericalError::info, 3)));
  EXPECT_THAT([&] { extend(6, Jitter::automatic()); },
              ThrowsMessage<InvalidArgument>(HasSubstr("automatic")));
  EXPECT_EQ(array, before);

  std::vector<Index> columns;
  context().set_warning_handler([&](const Warning& warning) { columns.push_back(warning.column); });
  EXPECT_NEAR(extend(5, Jitter::fixed(1)), std::log(144), 1e-14);
  EXPECT_THAT(array,
              ::testing::Pointwise(::testing::DoubleNear(1e-15), {3, 3, 0, 1, 2, 0, 1, 1, 2}));
  EXPECT_TRUE(columns.empty());
  extend(2 + 4e-15);
  EXPECT_THAT(columns, ::testing::ElementsAre(3));
  context().set_warning_handler({});
}

TEST_P(Factor, AnLuFromElsewhereIsAdopted) {
  std::vector<double> factors{2, 0.5, 1, 2.5};  // of [1 3; 2 1], with its rows swapped
  std::vector<double> b{4, 3};
  const Matrix matrix = context().wrap(factors.data(), 2, 2, 2);
  const std::vector<Index> ipiv{2, 2};
  Lu::from_factors(matrix, ipiv).solve(context().wrap(b.data(), 2, 1, 2));
  EXPECT_THAT(b, ::testing::Each(::testing::DoubleEq(1)));
  EXPECT_THROW(Lu::from_factors(matrix, std::vector<Index>{3, 2}), InvalidArgument);
  factors[3] = 0;
  EXPECT_THROW(Lu::from_factors(context().wrap(factors.data(), 2, 2, 2), ipiv), Singular);
}

}  // namespace
}  // namespace tilesolve::testing
