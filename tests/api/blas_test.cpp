#include <cmath>

#include "tests/support/cases.hpp"
#include "tests/support/lapack.hpp"

namespace tilesolve::testing {
namespace {

class TileBlas : public OnEachMachine {};
RUN_ON_EACH_MACHINE(TileBlas);

Dense shaped_for(const Case& c, Op op, Index op_rows, Index op_cols) {
  return op == Op::NoTrans ? c.general(op_rows, op_cols) : c.general(op_cols, op_rows);
}

Dense beside(const Case& c, Side side) {
  return shaped_for(c, side == Side::Left ? Op::NoTrans : Op::Trans, c.n, c.side());
}

// With beta = 0, BLAS does not read C.
Dense unread_if_zero(Value beta, Dense c) {
  if (beta == 0.0) std::ranges::fill(c.values, std::nan(""));
  return c;
}

TEST_P(TileBlas, GemmMatchesBlas) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const auto op_a = c.one_of<Op>(3);
    const auto op_b = c.one_of<Op>(3);
    const Value alpha = c.scalar();
    const Value beta = c.one_of<bool>(2) ? c.scalar() : 0;
    const Dense start = c.general(c.side(), c.side());
    const Dense a = shaped_for(c, op_a, start.rows, c.n);
    const Dense b = shaped_for(c, op_b, c.n, start.cols);
    const Placed placed_a(c, a);
    const Placed placed_b(c, b);
    const Placed placed_c(c, unread_if_zero(beta, start));
    gemm(op_a, op_b, alpha, placed_a.matrix(), placed_b.matrix(), beta, placed_c.matrix());
    EXPECT_TRUE(agree(placed_c.result(), blas_product(op_a, a, op_b, b, alpha, beta, start),
                      Part::Full, c.precision));
  });
}

TEST_P(TileBlas, HemmMatchesBlas) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const auto side = c.one_of<Side>(2);
    const Value alpha = c.scalar();
    const Value beta = c.one_of<bool>(2) ? c.scalar() : 0;
    const Dense a = c.positive_definite();
    const Dense b = beside(c, side);
    Dense expected = c.general(b.rows, b.cols);
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    const Placed placed_c(c, unread_if_zero(beta, expected));
    hemm(side, c.uplo, alpha, placed_a.matrix(), placed_b.matrix(), beta, placed_c.matrix());
    cblas_zhemm(CblasColMajor, flag(side), flag(c.uplo), b.m(), b.n(), &alpha, a.values.data(),
                a.ld(), b.values.data(), b.ld(), &beta, expected.values.data(), expected.ld());
    EXPECT_TRUE(agree(placed_c.result(), expected, Part::Full, c.precision));
  });
}

TEST_P(TileBlas, TrsmMatchesBlas) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const auto side = c.one_of<Side>(2);
    const auto op = c.one_of<Op>(3);
    const auto diag = c.one_of<Diag>(2);
    const Value alpha = c.scalar();
    Dense a = c.positive_definite();
    for (Value& value : a.values) value /= 64;
    for (Index i = 0; i < c.n; ++i) a(i, i) += c.scalar() / 64.0;
    Dense b = beside(c, side);
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    trsm(side, c.uplo, op, diag, alpha, placed_a.matrix(), placed_b.matrix());
    cblas_ztrsm(CblasColMajor, flag(side), flag(c.uplo), flag(op), flag(diag), b.m(), b.n(), &alpha,
                a.values.data(), a.ld(), b.values.data(), b.ld());
    EXPECT_TRUE(agree(placed_b.result(), b, Part::Full, c.precision));
  });
}

TEST_P(TileBlas, NormsMatchLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense general = c.general(c.n, c.side());
    Dense hermitian = c.positive_definite();
    for (Index i = 0; i < c.n; ++i) hermitian(i, i) = c.scalar();
    const Placed placed_general(c, general);
    const Placed placed_hermitian(c, hermitian, c.uplo);
    const double roundoff = 100 * detail::unit_roundoff(c.precision);
    for (const Norm kind : {Norm::Max, Norm::One, Norm::Infinity}) {
      double expected = LAPACKE_zlange(LAPACK_COL_MAJOR, letter(kind), general.m(), general.n(),
                                       general.values.data(), general.ld());
      EXPECT_NEAR(norm(kind, placed_general.matrix()), expected, roundoff * expected);
      expected = LAPACKE_zlanhe(LAPACK_COL_MAJOR, letter(kind), letter(c.uplo), hermitian.n(),
                                hermitian.values.data(), hermitian.ld());
      EXPECT_NEAR(norm(kind, c.uplo, placed_hermitian.matrix()), expected, roundoff * expected);
    }
  });
}

TEST_P(TileBlas, NormsKeepANan) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    Dense a = c.general(c.n + 1, c.side());
    a(between(c.random, 0, c.n), between(c.random, 0, a.cols - 1)) = std::nan("");
    EXPECT_TRUE(std::isnan(norm(c.one_of<Norm>(3), Placed(c, a).matrix())));
  });
}

}  // namespace
}  // namespace tilesolve::testing
