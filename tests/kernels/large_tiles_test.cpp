#include <bit>

#include "tests/support/cases.hpp"
#include "tests/support/lapack.hpp"

// Tiles large enough to take every path within the kernels: several strips, halving, ragged edges.

namespace tilesolve::testing {
namespace {

class LargeTiles : public OnEachBackend {
 protected:
  void for_each_precision_and_triangle(Index least, Index most,
                                       const std::function<void(const Case&)>& test) {
    GuardedContext machine = make_context({GetParam()});
    for (const Precision precision : all_precisions) {
      for (const Uplo uplo : both_triangles) {
        const Index n = between(random_, least, most);
        SCOPED_TRACE(::testing::Message() << detail::letter_of(precision) << letter(uplo) << n);
        test({random_, machine, precision, uplo, Residence::DeviceArray, 8192, n});
      }
    }
  }

 private:
  Random random_{7};
};
RUN_ON_EACH_BACKEND(LargeTiles);

void expect_trsm_to_match_blas(const Case& c, Side side, Op op, Index breadth) {
  const auto diag = c.one_of<Diag>(2);
  const Value alpha = c.scalar();
  Dense a = c.positive_definite();
  for (Value& value : a.values) value /= 64;
  for (Index i = 0; i < c.n; ++i) a(i, i) += c.scalar() / 8.0;
  Dense b = side == Side::Left ? c.general(c.n, breadth) : c.general(breadth, c.n);
  const Placed placed_a(c, a, c.uplo);
  const Placed placed_b(c, b);
  trsm(side, c.uplo, op, diag, alpha, placed_a.matrix(), placed_b.matrix());
  cblas_ztrsm(CblasColMajor, flag(side), flag(c.uplo), flag(op), flag(diag), b.m(), b.n(), &alpha,
              a.values.data(), a.ld(), b.values.data(), b.ld());
  EXPECT_TRUE(agree(placed_b.result(), b, Part::Full, c.precision))
      << "side " << static_cast<int>(side) << ", op " << static_cast<int>(op);
}

TEST_P(LargeTiles, TrsmMatchesBlasInEveryVariant) {
  for_each_precision_and_triangle(260, 600, [](const Case& c) {
    for (const Side side : {Side::Left, Side::Right}) {
      for (const Op op : {Op::NoTrans, Op::Trans, Op::ConjTrans}) {
        expect_trsm_to_match_blas(c, side, op, between(c.random, 9, 150));
        expect_trsm_to_match_blas(c, side, op, between(c.random, 1, 8));
      }
    }
    expect_trsm_to_match_blas(c, c.one_of<Side>(2), c.one_of<Op>(3), 9001);
  });
}

TEST_P(LargeTiles, ASolveJoinsSmallTilesForFewVectorsOrMany) {
  GuardedContext machine = make_context({.backend = GetParam(), .like_a_gpu = true});
  Random random(5);
  for (const auto residence : {Residence::Owned, Residence::DeviceArray}) {
    for (const Uplo uplo : both_triangles) {
      for (const Index breadth : {3, 4100}) {
        const Case c{random, machine, Precision::Double, uplo, residence, 10, 235};
        expect_trsm_to_match_blas(c, c.one_of<Side>(2), c.one_of<Op>(3), breadth);
      }
    }
  }
}

TEST_P(LargeTiles, GemmMatchesBlasWithOddSides) {
  for_each_precision_and_triangle(513, 600, [](Case c) {
    c.residence = c.uplo == Uplo::Lower ? Residence::Owned : Residence::DeviceArray;
    const Index side = c.precision == Precision::Double ? 2305 : 515;
    const auto op_a = c.one_of<Op>(3);
    const auto op_b = c.one_of<Op>(3);
    const Index depth = c.n | 1;
    const Dense a = op_a == Op::NoTrans ? c.general(side, depth) : c.general(depth, side);
    const Dense b = op_b == Op::NoTrans ? c.general(depth, side + 2) : c.general(side + 2, depth);
    const Dense start = c.general(side, side + 2);
    const Placed result(c, start);
    gemm(op_a, op_b, -2, Placed(c, a).matrix(), Placed(c, b).matrix(), 3, result.matrix());
    EXPECT_TRUE(agree(result.result(), blas_product(op_a, a, op_b, b, -2, 3, start), Part::Full,
                      c.precision));
  });
}

TEST_P(LargeTiles, InvertMatchesLapack) {
  for_each_precision_and_triangle(700, 900, [](Case c) {
    const Dense a = c.positive_definite();
    const Dense expected = lapack_inverse(c.uplo, a);
    for (const Index tile_size : {c.n, Index{601}, Index{250}}) {
      c.tile_size = tile_size;
      const Placed placed(c, a, c.uplo);
      invert(placed.matrix(), c.uplo);
      EXPECT_TRUE(agree(placed.result(), expected, part_of(c.uplo), c.precision)) << tile_size;
    }
  });
}

// Half precision must not cost more than a few iterations, or something in it is wrong.
TEST_P(LargeTiles, TheMixedSolveConvergesQuickly) {
  const Index n = GetParam() == Backend::Cuda ? 9001 : 600;
  const TestMatrix kernel(TestMatrix::Kind::Kernel, 2e-5 * n);
  const TestMatrix complex(TestMatrix::Kind::Random, 3 * std::sqrt(n) - n);
  Context context({GetParam()});
  for (const Precision precision : all_precisions) {
    const Source& source = is_complex(precision) ? complex : kernel;
    for (const Index tile_size : {n / 9, n / 2}) {
      const Matrix a = context.allocate_triangle(n, precision, Uplo::Lower, tile_size);
      const Matrix b = context.allocate(n, 1, precision, tile_size);
      const Matrix x = context.allocate(n, 1, precision, tile_size);
      source.load(Uplo::Lower, a);
      TestMatrix(TestMatrix::Kind::Random, -n).load_columns(0, b);
      lacpy(b, x);
      const MixedSolution solution = solve_mixed(a, x);
      SCOPED_TRACE(::testing::Message() << detail::letter_of(precision) << tile_size);
      EXPECT_FALSE(solution.fell_back);
      EXPECT_LE(solution.iterations, 7);
      EXPECT_LT(solution_ratio(source, x, b), 1);
    }
  }
}

TEST_P(LargeTiles, TheFactorOfTheInverseMatchesLapack) {
  for_each_precision_and_triangle(500, 600, [](Case c) {
    c.tile_size = 333;
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    factor_of_inverse(placed.matrix(), c.uplo);
    EXPECT_TRUE(agree(placed.result(), lapack_factor(c.uplo, lapack_inverse(c.uplo, a)),
                      part_of(c.uplo), c.precision));
  });
}

TEST_P(LargeTiles, AVectorSolvePassesAnyNanOn) {
  Context context({GetParam()});
  const Matrix a = context.allocate_triangle(200, Precision::Double, Uplo::Lower, 200);
  laset(Uplo::Lower, 0.5, 1, a);
  std::vector<double> b(200, 1);
  b[3] = std::bit_cast<double>(~std::uint64_t{0});  // what the GPU's kernel marks unknowns with
  trsm(Side::Left, Uplo::Lower, Op::NoTrans, Diag::NonUnit, 1, a,
       context.wrap(b.data(), 200, 1, 200));
  context.wait();
  EXPECT_EQ(b[2], 0.25);
  EXPECT_TRUE(std::isnan(b.back()));
}

TEST_P(LargeTiles, AHugeTileIsInverted) {
  const TestMatrix source(TestMatrix::Kind::Random);
  const Index n = GetParam() == Backend::Cuda ? 8301 : 1100;
  Context context({GetParam()});
  for (const Uplo uplo : both_triangles) {
    const Matrix a = context.allocate_triangle(n, Precision::Double, uplo, n);
    source.load(uplo, a);
    invert(a, uplo);
    EXPECT_LT(full_inverse_ratio(source, uplo, a), 5);
  }
}

TEST_P(LargeTiles, TrsmTakesBadlyScaledTrianglesAndAZeroAlpha) {
  Context context({GetParam()});
  for (const double scale : {1e200, 1e-200}) {
    std::array t{scale, 0.0, 1 / scale, 1 / scale};
    std::array b{scale, 0.0};
    const auto solve = [&](double alpha) {
      trsm(Side::Right, Uplo::Upper, Op::NoTrans, Diag::NonUnit, alpha,
           context.wrap(t.data(), 2, 2, 2), context.wrap(b.data(), 1, 2, 1));
      context.wait();
    };
    solve(1);
    EXPECT_DOUBLE_EQ(b[0], 1);
    EXPECT_DOUBLE_EQ(b[1], -1);
    b[0] = t[0] = HUGE_VAL;
    solve(0);
    EXPECT_EQ(b, (std::array{0.0, 0.0}));
  }
}

TEST_P(LargeTiles, InfoIsRightDeepInsideATile) {
  for_each_precision_and_triangle(2100, 2200, [](Case c) {
    if (!is_complex(c.precision)) c.n += 2048;  // past the largest leaf, which is larger for these
    const Matrix a = c.machine.context.allocate_triangle(c.n, c.precision, c.uplo, c.n);
    const Index row = c.uplo == Uplo::Lower ? between(c.random, 100, 2000) : c.n - 9;
    TestMatrix(TestMatrix::Kind::Random).load(c.uplo, a);
    detail::with_element_type(c.precision, [&]<class T>() {
      const T bad = detail::narrow<T>(is_complex(c.precision) ? -1 : HUGE_VAL);
      a.write(row, row, 1, 1, &bad, 1);
    });
    try {
      cholesky(a, c.uplo);
      ADD_FAILURE() << "it was factored";
    } catch (const NotPositiveDefinite& error) {
      EXPECT_EQ(error.info(), row + 1);
    }
  });
}

}  // namespace
}  // namespace tilesolve::testing
