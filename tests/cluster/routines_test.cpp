#include <functional>

#include "tests/cluster/job.hpp"

namespace tilesolve::testing {
namespace {

struct Shape {
  Index n;
  Index tile_size;
};

// Ragged tiles, whole ones, fewer tiles than ranks, one tile, and none.
constexpr std::array shapes{Shape{53, 8}, Shape{24, 6}, Shape{11, 9}, Shape{5, 16}, Shape{0, 4}};

using Computation = std::function<Dense(Context&)>;

void expect_one_process_answer(std::vector<Context>& grids, Precision precision,
                               const Computation& compute) {
  Context alone({Backend::Cpu});
  const Dense expected = compute(alone);
  for (Context& context : grids)
    EXPECT_TRUE(agree(compute(context), expected, Part::Full, precision)) << context.description();
}

Dense column_of(const std::vector<double>& values) {
  Dense column(std::ssize(values), 1);
  std::ranges::copy(values, column.values.begin());
  return column;
}

TEST(Cluster, InvertsAndSolves) {
  std::vector<Context> grids = every_grid();
  Random random;
  std::size_t turn = 0;
  for (const Shape shape : shapes) {
    for (const Uplo uplo : both_triangles) {
      const Precision precision = all_precisions.at(turn++ * 3 / 2 % all_precisions.size());
      SCOPED_TRACE(std::to_string(shape.n) + " x " + std::to_string(shape.n));
      const Dense a = random_positive_definite(random, shape.n, precision);
      const Dense b = random_matrix(random, shape.n, 10, precision);
      expect_one_process_answer(grids, precision, [&](Context& context) {
        const Matrix x = holding(context, a, precision, shape.tile_size, uplo);
        invert(x, uplo);
        return download(x);
      });
      expect_one_process_answer(grids, precision, [&](Context& context) {
        const Matrix x = holding(context, b, precision, shape.tile_size);
        posv(uplo, holding(context, a, precision, shape.tile_size, uplo), x);
        return download(x);
      });
    }
  }
}

TEST(Cluster, InvertsByResidues) {
  std::vector<Context> grids = every_grid();
  Random random;
  constexpr Precision precision = Precision::ComplexDouble;
  const Dense a = random_positive_definite(random, 45, precision);
  expect_one_process_answer(grids, precision, [&](Context& context) {
    const bool on_cluster = context.backend() == Backend::Starpu;
    const Arithmetic arithmetic = on_cluster ? Arithmetic::Residues : Arithmetic::Native;
    context.set_arithmetic(arithmetic);
    const Matrix x = holding(context, a, precision, 10, Uplo::Upper);
    invert(x, Uplo::Upper);
    EXPECT_EQ(context.arithmetic_used(), arithmetic);
    return download(x);
  });
}

TEST(Cluster, GuardsResiduesOnEveryRank) {
  std::vector<Context> grids = every_grid();
  Dense brownian(45, 45);
  for_each_index(45, 45, Part::Full, [&](Index i, Index j) {
    brownian(i, j) = static_cast<double>(std::min(i, j) + 1);
  });
  expect_one_process_answer(grids, Precision::Double, [&](Context& context) {
    context.set_arithmetic(Arithmetic::Residues);
    const Matrix x = holding(context, brownian, Precision::Double, 10, Uplo::Upper);
    cholesky(x, Uplo::Upper);
    EXPECT_EQ(context.arithmetic_used(), Arithmetic::Native);
    potri(Uplo::Upper, x);
    EXPECT_EQ(context.arithmetic_used(), Arithmetic::Residues);
    return download(x);
  });
}

TEST(Cluster, RunsTheRestOfTheCholeskyFamily) {
  std::vector<Context> grids = every_grid();
  Random random;
  constexpr Precision precision = Precision::ComplexDouble;
  const Dense a = random_positive_definite(random, 29, precision);
  const Dense b = random_matrix(random, 29, 2, precision);
  const auto upper = [&](Context& context) {
    return holding(context, a, precision, 6, Uplo::Upper);
  };
  const std::vector<Computation> computations{
      [&](Context& c) { return download(cholesky(upper(c), Uplo::Upper).full_inverse()); },
      [&](Context& c) { return column_of(cholesky(upper(c), Uplo::Upper).inverse_diagonal()); },
      [&](Context& c) { return column_of({cholesky(upper(c), Uplo::Upper).rcond()}); },
      [&](Context& c) {
        const JitteredInversion found = invert(upper(c), Uplo::Upper, Jitter::fixed(2));
        return column_of({found.log_determinant, found.trace_of_inverse});
      },
      [&](Context& c) {
        const Matrix u = upper(c);
        factor_of_inverse(u, Uplo::Upper, Jitter::automatic());
        return download(u);
      },
      [&](Context& c) {
        const Matrix x = holding(c, b, precision, 6);
        EXPECT_FALSE(solve_mixed(upper(c), x, Uplo::Upper).fell_back);
        return download(x);
      }};
  for (const Computation& compute : computations)
    expect_one_process_answer(grids, precision, compute);
}

TEST(Cluster, RunsTileBlas) {
  std::vector<Context> grids = every_grid();
  Random random;
  constexpr Precision precision = Precision::ComplexDouble;
  constexpr Value alpha{0.5, -1};
  const Dense square = random_positive_definite(random, 23, precision);
  const Dense wide = random_matrix(random, 14, 23, precision);
  using Routine = std::function<void(const Matrix& s, const Matrix& w, const Matrix& c)>;
  // S and C are square, and W is wide. All three are compared afterwards.
  const std::vector<Routine> routines{
      [&](auto&, auto& w, auto& c) { gemm(Op::ConjTrans, Op::NoTrans, alpha, w, w, 2, c); },
      [&](auto& s, auto&, auto& c) { gemm(Op::NoTrans, Op::Trans, 1, s, s, 0, c); },
      [&](auto& s, auto&, auto& c) { gemm(Op::NoTrans, Op::Trans, 0, s, s, alpha, c); },
      [&](auto&, auto& w, auto& c) { herk(Uplo::Upper, Op::ConjTrans, -1, w, 0, c); },
      [&](auto&, auto& w, auto& c) { syrk(Uplo::Lower, Op::Trans, alpha, w, 1, c); },
      [&](auto& s, auto&, auto& c) { hemm(Side::Right, Uplo::Lower, alpha, s, s, 1, c); },
      [&](auto& s, auto&, auto& c) { symm(Side::Left, Uplo::Upper, alpha, s, s, 0, c); },
      [&](auto& s, auto& w, auto&) {
        trsm(Side::Right, Uplo::Upper, Op::ConjTrans, Diag::NonUnit, alpha, s, w);
      },
      [&](auto& s, auto&, auto& c) {
        trmm(Side::Left, Uplo::Lower, Op::Trans, Diag::Unit, alpha, s, c);
      },
      [&](auto& s, auto& w, auto& c) {
        laset(Uplo::Upper, norm(Norm::One, w) / norm(Norm::Max, s),
              norm(Norm::Frobenius, Uplo::Lower, s), c);
        mirror(Uplo::Upper, c);
        lacpy(Uplo::Lower, s, c);
      }};
  for (std::size_t number = 0; number < routines.size(); ++number) {
    SCOPED_TRACE(number);
    expect_one_process_answer(grids, precision, [&](Context& context) {
      const std::array matrices{holding(context, square, precision, 5),
                                holding(context, wide, precision, 5),
                                holding(context, square, precision, 5)};
      routines[number](matrices[0], matrices[1], matrices[2]);
      Dense all(23, 23 + 14 + 23);
      auto next = all.values.begin();
      for (const Matrix& matrix : matrices)
        next = std::ranges::copy(download(matrix).values, next).out;
      return all;
    });
  }
}

TEST(Cluster, ChecksSeeAnErrorOnAnyRank) {
  Context context({Backend::Starpu});
  const TestMatrix source(TestMatrix::Kind::Random);
  const Matrix a = context.allocate_triangle(30, Precision::Double, Uplo::Lower, 8);
  for (const Index row : {16, 24}) {
    for (const Index col : {0, 8}) {
      source.load(Uplo::Lower, a);
      invert(a);
      EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
      const double wrong = 1;
      a.write(row, col, 1, 1, &wrong, 1);
      EXPECT_FALSE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
    }
  }
}

TEST(Cluster, CountsTheTasksAndCopiesOfAllRanks) {
  Context context({.backend = Backend::Starpu, .grid = Grid{1, rank_count()}});
  const Matrix a = context.allocate_triangle(24, Precision::Double, Uplo::Lower, 8);
  TestMatrix(TestMatrix::Kind::Hilbert).load(Uplo::Lower, a);
  const Statistics before = context.statistics();
  potrf(Uplo::Lower, a);
  EXPECT_EQ(context.statistics().tasks - before.tasks, 10);
  // Tile (2, 0) goes once to each other rank that updates with it, and (1, 0) and (2, 1) to one.
  const std::size_t tiles = rank_count() == 1 ? 0 : rank_count() == 2 ? 3 : 4;
  EXPECT_EQ(context.statistics().bytes_copied, tiles * 8 * 8 * sizeof(double));
}

}  // namespace
}  // namespace tilesolve::testing
