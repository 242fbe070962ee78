#include "tests/support/general.hpp"

#include "tests/cluster/job.hpp"

// LU and QR, judged by CBLAS and against the answer of one process.

namespace tilesolve::testing {
namespace {

struct Rectangle {
  Index rows;
  Index cols;
  Index tile_size;
};

// Ragged tiles, whole ones, fewer tiles than ranks, and one tile.
constexpr std::array squares{Rectangle{53, 53, 8}, Rectangle{24, 24, 4}, Rectangle{11, 11, 9},
                             Rectangle{5, 5, 16}};
constexpr std::array oblongs{Rectangle{61, 19, 6}, Rectangle{19, 46, 7}, Rectangle{40, 3, 5},
                             Rectangle{30, 12, 4}};

// Its first tile holds no pivot, so rows must come from other ranks.
Dense with_a_zero_corner(Random& random, Rectangle shape, Precision precision) {
  Dense a = random_matrix(random, shape.rows, shape.cols, precision);
  const Index side = std::min({shape.tile_size, shape.rows / 2, shape.cols / 2});
  for_each_index(side, side, Part::Full, [&](Index i, Index j) { a(i, j) = 0; });
  return a;
}

template <class Test>
void for_each_problem(std::span<const Rectangle> shapes, Test test) {
  std::vector<Context> grids = every_grid();
  Random random;
  for (std::size_t turn = 0; turn < shapes.size(); ++turn) {
    const Precision precision = all_precisions.at((turn + 3) % all_precisions.size());
    const Dense a = with_a_zero_corner(random, shapes[turn], precision);
    const Dense b = random_matrix(random, a.rows, 10, precision);
    for (Context& context : grids) {
      SCOPED_TRACE(std::to_string(a.rows) + " rows on " + context.description());
      test(context, a, b, precision, shapes[turn].tile_size);
    }
  }
}

void expect_lu_of_one_process(Context& context, const Dense& a, const Dense& /*b*/,
                              Precision precision, Index tile_size) {
  Context alone({Backend::Cpu});
  const std::array both{holding(context, a, precision, tile_size),
                        holding(alone, a, precision, tile_size)};
  std::vector<Index> ipiv(std::min(a.rows, a.cols));
  std::vector<Index> expected = ipiv;
  getrf(both[0], ipiv);
  getrf(both[1], expected);
  EXPECT_EQ(ipiv, expected);
  EXPECT_TRUE(agree(download(both[0]), download(both[1]), Part::Full, precision));
  EXPECT_LT(getrf_ratio(a, download(both[0]), ipiv, precision), lapack_threshold);
}

TEST(ClusterLu, HasThePivotsAndFactorsOfOneProcess) {
  for_each_problem(squares, expect_lu_of_one_process);
  for_each_problem(oblongs, expect_lu_of_one_process);
}

TEST(ClusterLu, SolvesAndInverts) {
  for_each_problem(squares, [](Context& context, const Dense& a, const Dense& b,
                               Precision precision, Index tile_size) {
    Context alone({Backend::Cpu});
    const Lu expected(holding(alone, a, precision, tile_size));
    Lu lu(holding(context, a, precision, tile_size));
    expect_close(lu.log_determinant().log_magnitude, expected.log_determinant().log_magnitude,
                 precision);
    EXPECT_NEAR(lu.rcond(one_norm(a)) / expected.rcond(one_norm(a)), 1, 1e-3);
    for (const Op op : {Op::NoTrans, Op::ConjTrans}) {
      const Matrix x = holding(context, b, precision, tile_size);
      lu.solve(x, op);
      EXPECT_LT(getrs_ratio(op, a, download(x), b, precision), lapack_threshold);
    }
    EXPECT_LT(getri_ratio(a, download(std::move(lu).inverse()), precision), lapack_threshold);
  });
}

TEST(ClusterLu, InvertsByResidues) {
  for_each_problem(std::span(squares).first(1),
                   [](Context& context, const Dense& a, const Dense& /*b*/, Precision precision,
                      Index tile_size) {
                     context.set_arithmetic(Arithmetic::Residues);
                     const Matrix x = Lu(holding(context, a, precision, tile_size)).inverse();
                     EXPECT_EQ(context.arithmetic_used(), Arithmetic::Residues);
                     EXPECT_LT(getri_ratio(a, download(x), precision), lapack_threshold);
                   });
}

TEST(ClusterLu, EveryRankLearnsOfTheSameZeroPivot) {
  for (Context& context : every_grid()) {
    Random random;
    Dense a = random_matrix(random, 30, 30, Precision::Double);
    for (Index i = 0; i < a.rows; ++i) a(i, 22) = 0;
    expect_error<Singular>([&] { return Lu(holding(context, a, Precision::Double, 6)); },
                           "the pivot of column 23 is exactly zero");
    const Matrix b = holding(context, a, Precision::Double, 6);
    const Matrix x = holding(context, a, Precision::Double, 6);
    expect_error<Singular>([&] { gels(holding(context, a, Precision::Double, 6), b, x); },
                           "column 23");
  }
}

void expect_qr_of_one_process(Context& context, const Dense& a, const Dense& b, Precision precision,
                              Index tile_size) {
  const Index order = std::min(a.rows, a.cols);
  const auto factor = [&](Context where) {
    std::array both{holding(where, a, precision, tile_size),
                    where.allocate(order, 1, precision, tile_size)};
    geqrf(both[0], both[1]);
    return both;
  };
  const auto [factors, tau] = factor(context);
  // A zero on the diagonal leaves the sign of R's row open.
  const auto magnitudes = [](const Matrix& matrix) {
    Dense values = download(matrix);
    for (Value& value : values.values) value = std::abs(value);
    return values;
  };
  EXPECT_TRUE(agree(magnitudes(factors), magnitudes(factor(Context({Backend::Cpu}))[0]),
                    Part::Upper, precision));

  const Matrix q = context.allocate(a.rows, a.rows, precision, tile_size);
  ungqr(factors, tau, q);
  EXPECT_LT(geqrf_ratio(a, download(factors), download(q), precision), lapack_threshold);
  EXPECT_LT(orthogonality_ratio(download(q), precision), lapack_threshold);

  const Matrix c = holding(context, b, precision, tile_size);
  unmqr(Side::Left, Op::ConjTrans, factors, tau, c);
  EXPECT_TRUE(agree(download(c), blas_product(Op::ConjTrans, download(q), Op::NoTrans, b, 1, 0, b),
                    Part::Full, precision));
  unmqr(Side::Right, Op::ConjTrans, factors, tau, q);
  EXPECT_TRUE(agree(download(q), identity(a.rows, a.rows), Part::Full, precision));
}

TEST(ClusterQr, HasTheFactorsOfOneProcess) {
  for_each_problem(squares, expect_qr_of_one_process);
  for_each_problem(oblongs, expect_qr_of_one_process);
}

TEST(ClusterQr, SolvesLeastSquaresAsOneProcessDoes) {
  for_each_problem(oblongs, [](Context& context, const Dense& a, const Dense& b,
                               Precision precision, Index tile_size) {
    const auto solution = [&](Context where) {
      const Matrix x = where.allocate(a.cols, b.cols, precision, tile_size);
      const std::vector<double> residuals =
          gels(holding(where, a, precision, tile_size), holding(where, b, precision, tile_size), x);
      return std::pair(download(x), residuals.back());
    };
    const auto [x, residual] = solution(context);
    const auto [expected, expected_residual] = solution(Context({Backend::Cpu}));
    EXPECT_TRUE(agree(x, expected, Part::Full, precision));
    expect_close(residual, expected_residual, precision);
  });
}

// Were the trailing matrix to travel at each step, that would be 16 / 3 times its size, and more.
TEST(ClusterGeneral, TheTrailingMatrixStaysWhereItIs) {
  constexpr Index n = 192;
  constexpr Index tile_size = 6;
  for (Context& context : every_grid()) {
    const Matrix a = context.allocate(n, n, Precision::Double, tile_size);
    const Matrix tau = context.allocate(n, 1, Precision::Double, tile_size);
    std::vector<Index> ipiv(n);
    const auto matrices_sent = [&](const auto& call) {
      const std::size_t before = context.statistics().bytes_copied;
      call();
      return static_cast<double>(context.statistics().bytes_copied - before) /
             (n * n * sizeof(double));
    };
    RandomMatrix().load_columns(0, a);
    EXPECT_LT(matrices_sent([&] { getrf(a, ipiv); }), 2 * rank_count()) << context.description();
    EXPECT_LT(matrices_sent([&] { getri(a, ipiv); }), 3 * rank_count()) << context.description();
    EXPECT_LT(matrices_sent([&] { geqrf(a, tau); }), 2 * rank_count()) << context.description();
  }
}

}  // namespace
}  // namespace tilesolve::testing
