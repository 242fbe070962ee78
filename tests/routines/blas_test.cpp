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

// Each case takes half of the variants, in turn. A precision has at least two cases with N > 1 for
// each triangle, so it meets them all.
void for_each_variant(const Machine& machine, GuardedContext& context, int count,
                      const std::function<void(const Case&, int)>& test) {
  int next = 0;
  for_each_case(machine, context, [&](const Case& c) {
    for (int turn = 0; turn < (count + 1) / 2; ++turn) {
      const int variant = c.n > 1 ? next++ % count : c.one_of<int>(count);
      SCOPED_TRACE(::testing::Message() << "variant " << variant);
      test(c, variant);
    }
  });
}

TEST_P(TileBlas, GemmMatchesBlas) {
  for_each_variant(GetParam(), guarded(), 9, [](const Case& c, int variant) {
    const auto op_a = static_cast<Op>(variant % 3);
    const auto op_b = static_cast<Op>(variant / 3);
    const Value alpha = c.scalar();
    const Value beta = c.one_of<bool>(2) ? c.scalar() : -0.0;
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

TEST_P(TileBlas, HemmAndSymmMatchBlas) {
  for_each_variant(GetParam(), guarded(), 4, [](const Case& c, int variant) {
    const auto side = static_cast<Side>(variant % 2);
    const bool hermitian = variant < 2;
    const Value alpha = c.scalar();
    const Value beta = c.one_of<bool>(2) ? c.scalar() : -0.0;
    const Dense a = c.general(c.n, c.n);
    const Dense b = beside(c, side);
    Dense expected = c.general(b.rows, b.cols);
    const Placed placed_a(c, a, c.uplo);
    const Placed placed_b(c, b);
    const Placed placed_c(c, unread_if_zero(beta, expected));
    (hermitian ? hemm : symm)(side, c.uplo, alpha, placed_a.matrix(), placed_b.matrix(), beta,
                              placed_c.matrix());
    (hermitian ? cblas_zhemm : cblas_zsymm)(CblasColMajor, flag(side), flag(c.uplo), b.m(), b.n(),
                                            &alpha, a.values.data(), a.ld(), b.values.data(),
                                            b.ld(), &beta, expected.values.data(), expected.ld());
    EXPECT_TRUE(agree(placed_c.result(), expected, Part::Full, c.precision));
  });
}

TEST_P(TileBlas, HerkAndSyrkMatchBlas) {
  for_each_variant(GetParam(), guarded(), 4, [](const Case& c, int variant) {
    const bool hermitian = variant < 2;
    const Op op = variant % 2 == 0 ? Op::NoTrans : hermitian ? Op::ConjTrans : Op::Trans;
    const Value alpha = c.scalar();
    const Value beta = c.one_of<bool>(2) ? c.scalar() : -0.0;
    const int depth = c.one_of<bool>(8) ? static_cast<int>(c.side()) : 0;
    const Dense a = shaped_for(c, op, c.n, depth);
    Dense expected = c.positive_definite();
    const Placed placed_a(c, a);
    const Placed placed_c(c, unread_if_zero(beta, expected), c.uplo);
    if (hermitian) {
      herk(c.uplo, op, alpha.real(), placed_a.matrix(), beta.real(), placed_c.matrix());
      cblas_zherk(CblasColMajor, flag(c.uplo), flag(op), expected.n(), depth, alpha.real(),
                  a.values.data(), a.ld(), beta.real(), expected.values.data(), expected.ld());
    } else {
      syrk(c.uplo, op, alpha, placed_a.matrix(), beta, placed_c.matrix());
      cblas_zsyrk(CblasColMajor, flag(c.uplo), flag(op), expected.n(), depth, &alpha,
                  a.values.data(), a.ld(), &beta, expected.values.data(), expected.ld());
    }
    EXPECT_TRUE(agree(placed_c.result(), expected, part_of(c.uplo), c.precision));
  });
}

void expect_triangular_to_match(decltype(trsm) ours, decltype(cblas_ztrsm) reference, const Case& c,
                                int variant) {
  const auto side = static_cast<Side>(variant % 2);
  const auto diag = static_cast<Diag>(variant / 2 % 2);
  const auto op = static_cast<Op>(variant / 4);
  const Value alpha = c.scalar();
  Dense a = c.positive_definite();
  for (Value& value : a.values) value /= 64;
  for (Index i = 0; i < c.n; ++i) a(i, i) += c.scalar() / 64.0;
  Dense b = beside(c, side);
  const Placed placed_a(c, a, c.uplo);
  const Placed placed_b(c, b);
  ours(side, c.uplo, op, diag, alpha, placed_a.matrix(), placed_b.matrix());
  reference(CblasColMajor, flag(side), flag(c.uplo), flag(op), flag(diag), b.m(), b.n(), &alpha,
            a.values.data(), a.ld(), b.values.data(), b.ld());
  EXPECT_TRUE(agree(placed_b.result(), b, Part::Full, c.precision));
}

TEST_P(TileBlas, TrsmMatchesBlas) {
  for_each_variant(GetParam(), guarded(), 12, [](const Case& c, int variant) {
    expect_triangular_to_match(trsm, cblas_ztrsm, c, variant);
  });
}

TEST_P(TileBlas, TrmmMatchesBlas) {
  for_each_variant(GetParam(), guarded(), 12, [](const Case& c, int variant) {
    expect_triangular_to_match(trmm, cblas_ztrmm, c, variant);
  });
}

TEST_P(TileBlas, AZeroAlphaReadsNeitherFactor) {
  for_each_variant(GetParam(), guarded(), 3, [](const Case& c, int routine) {
    const Value beta = c.one_of<bool>(2) ? 2 : 0;
    Dense start = c.positive_definite();
    const Placed nans(c, unread_if_zero(0, start));
    const Placed result(c, unread_if_zero(beta, start));
    const Matrix& a = nans.matrix();
    if (routine == 0) gemm(Op::NoTrans, Op::ConjTrans, 0, a, a, beta, result.matrix());
    if (routine == 1) hemm(c.one_of<Side>(2), c.uplo, 0, a, a, beta, result.matrix());
    if (routine == 2) herk(c.uplo, Op::NoTrans, 0, a, beta.real(), result.matrix());
    for (Value& value : start.values) value *= beta;
    EXPECT_TRUE(agree(result.result(), start, part_of(c.uplo), c.precision, 0));
  });
}

TEST_P(TileBlas, LacpyAndLasetMatchLapack) {
  for_each_variant(GetParam(), guarded(), 4, [](const Case& c, int variant) {
    const bool whole = variant % 2 == 0;
    const char part = whole ? 'A' : letter(c.uplo);
    const Dense a = c.general(c.n, c.side());
    Dense b = c.general(a.rows, a.cols);
    const Placed placed_a(c, a);
    const Placed placed_b(c, b);
    if (variant < 2) {
      whole ? lacpy(placed_a.matrix(), placed_b.matrix())
            : lacpy(c.uplo, placed_a.matrix(), placed_b.matrix());
      LAPACKE_zlacpy_work(LAPACK_COL_MAJOR, part, a.m(), a.n(), a.values.data(), a.ld(),
                          b.values.data(), b.ld());
    } else {
      const Value alpha = c.scalar();
      const Value beta = c.scalar();
      whole ? laset(alpha, beta, placed_b.matrix()) : laset(c.uplo, alpha, beta, placed_b.matrix());
      LAPACKE_zlaset_work(LAPACK_COL_MAJOR, part, b.m(), b.n(), alpha, beta, b.values.data(),
                          b.ld());
    }
    EXPECT_TRUE(agree(placed_b.result(), b, Part::Full, c.precision, 0));
  });
}

TEST_P(TileBlas, MirrorFillsTheOtherTriangle) {
  for_each_variant(GetParam(), guarded(), 2, [](const Case& c, int conjugates) {
    Dense a = c.general(c.n, c.n);
    const Placed placed(c, a);
    mirror(c.uplo, placed.matrix(), conjugates == 1 ? Op::ConjTrans : Op::Trans);
    for_each_index(c.n, c.n, part_of(c.uplo), [&](Index i, Index j) {
      if (i != j) a(j, i) = conjugates == 1 ? std::conj(a(i, j)) : a(i, j);
    });
    EXPECT_TRUE(agree(placed.result(), a, Part::Full, c.precision, 0));
  });
}

TEST_P(TileBlas, TheFrobeniusNormNeitherOverflowsNorVanishes) {
  const Matrix a = context().allocate(8, 2, Precision::Double, 3);
  for (const double entry : {0.0, 0x1p-1070, 1e-200, 1e200, HUGE_VAL}) {
    laset(entry, -entry, a);
    EXPECT_DOUBLE_EQ(norm(Norm::Frobenius, a), 4 * entry);
  }
}

TEST_P(TileBlas, NormsMatchLapack) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense general = c.general(c.n, c.side());
    Dense hermitian = c.positive_definite();
    for (Index i = 0; i < c.n; ++i) hermitian(i, i) = c.scalar();
    const Placed placed_general(c, general);
    const Placed placed_hermitian(c, hermitian, c.uplo);
    const double roundoff = 100 * detail::unit_roundoff(c.precision);
    for (const Norm kind : {Norm::Max, Norm::One, Norm::Infinity, Norm::Frobenius}) {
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
    EXPECT_TRUE(std::isnan(norm(c.one_of<Norm>(4), Placed(c, a).matrix())));
  });
}

}  // namespace
}  // namespace tilesolve::testing
