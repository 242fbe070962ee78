#include <cmath>

#include "tests/support/dense.hpp"
#include "tests/support/files.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

class Checks : public OnEachBackend {
 protected:
  static Matrix loaded(const Source& source, Index n, Precision precision, Index tile_size) {
    Matrix a = Context({GetParam()}).allocate_triangle(n, precision, Uplo::Lower, tile_size);
    source.load(Uplo::Lower, a);
    return a;
  }

  // Adds `fraction` of the largest entry to one entry.
  static void spoil(const Matrix& a, Index row, Index col, double fraction) {
    Dense values = download(a);
    values(row, col) += fraction * norm(Norm::Max, Uplo::Lower, a);
    upload(values, a);
  }

  const TestMatrix random_{TestMatrix::Kind::Random};
};
RUN_ON_EACH_BACKEND(Checks);

TEST_P(Checks, FailWhenOneEntryIsSlightlyOff) {
  for (const Precision precision : all_precisions) {
    const double fraction = detail::is_single(precision) ? 1e-2 : 1e-9;
    for (const auto& [row, col] : {std::pair{700, 3}, {1023, 1023}}) {
      SCOPED_TRACE(::testing::Message() << detail::letter_of(precision) << " at " << row);
      const Matrix a = loaded(random_, 1024, precision, 256);
      potrf(Uplo::Lower, a);
      EXPECT_TRUE(ratio_passes(solve_ratio(random_, Uplo::Lower, a)));
      const Dense factor = download(a);
      spoil(a, row, col, fraction);
      EXPECT_FALSE(ratio_passes(solve_ratio(random_, Uplo::Lower, a)));

      upload(factor, a);
      potri(Uplo::Lower, a);
      EXPECT_TRUE(ratio_passes(inverse_ratio(random_, Uplo::Lower, a)));
      spoil(a, row, col, fraction);
      EXPECT_FALSE(ratio_passes(inverse_ratio(random_, Uplo::Lower, a)));
      EXPECT_FALSE(ratio_passes(full_inverse_ratio(random_, Uplo::Lower, a)));
    }
  }
}

TEST_P(Checks, OfASolutionAndOfTheInversesFactorFailToo) {
  const Index n = 300;
  const Matrix a = loaded(random_, n, Precision::Double, 64);
  const Matrix b = a.context().allocate(n, 2, Precision::Double, 64);
  const Matrix x = a.context().allocate(n, 2, Precision::Double, 64);
  // The small column is judged on its own scale.
  Dense values(n, 2);
  for (Index i = 0; i < n; ++i) std::tie(values(i, 0), values(i, 1)) = std::pair(1e20, 1.0);
  upload(values, b);
  upload(values, x);
  posv(Uplo::Lower, a, x);
  EXPECT_TRUE(ratio_passes(solution_ratio(random_, x, b)));
  values = download(x);
  values(n - 1, 1) *= 1 + 1e-9;
  upload(values, x);
  EXPECT_FALSE(ratio_passes(solution_ratio(random_, x, b)));
  laset(0, 0, x);
  EXPECT_FALSE(ratio_passes(solution_ratio(random_, x, b)));

  random_.load(Uplo::Lower, a);
  factor_of_inverse(a, Uplo::Lower);
  EXPECT_TRUE(ratio_passes(inverse_factor_ratio(random_, Uplo::Lower, a)));
  spoil(a, 200, 3, 1e-9);
  EXPECT_FALSE(ratio_passes(inverse_factor_ratio(random_, Uplo::Lower, a)));
}

TEST_P(Checks, FailOnAResultThatIsNotFinite) {
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    const Matrix a = loaded(random_, 50, Precision::Double, 16);
    potrf(Uplo::Lower, a);
    a.write(40, 7, 1, 1, &bad, 1);
    EXPECT_FALSE(ratio_passes(solve_ratio(random_, Uplo::Lower, a)));

    random_.load(Uplo::Lower, a);
    invert(a);
    a.write(40, 7, 1, 1, &bad, 1);
    EXPECT_FALSE(ratio_passes(inverse_ratio(random_, Uplo::Lower, a)));
    EXPECT_FALSE(ratio_passes(full_inverse_ratio(random_, Uplo::Lower, a)));
  }
}

TEST_P(Checks, FailAWrongInverseOfAMatrixWhoseNormOverflows) {
  const ScratchFolder folder;
  const MatrixFile huge(folder.write(
      "a.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1.5e308\n5e307\n1.5e308\n"));
  const Matrix wrong = Context({GetParam()}).allocate_triangle(2, Precision::Double);
  const std::array values{1e-310, 0.0, 0.0, 1e-310};
  wrong.write(0, 0, 2, 2, values.data(), 2);
  EXPECT_FALSE(ratio_passes(inverse_ratio(huge, Uplo::Lower, wrong)));
}

TEST_P(Checks, TheFullRatioIsItsFormula) {
  const Index n = 37;
  const Matrix x = loaded(random_, n, Precision::ComplexDouble, 8);
  const Dense a = download(x);
  invert(x);
  spoil(x, 20, 5, 1e-3);
  Dense identity(n, n);
  for (Index i = 0; i < n; ++i) identity(i, i) = 1;
  const auto infinity_norm = [](const Dense& m) {
    std::vector<double> sums(m.rows);
    for_each_index(m.rows, m.cols, Part::Full,
                   [&](Index i, Index j) { sums[i] += std::abs(m(i, j)); });
    return std::ranges::max(sums);
  };
  const double expected =
      infinity_norm(blas_product(Op::NoTrans, a, Op::NoTrans, download(x), -1, 1, identity)) /
      (std::sqrt(n) * infinity_norm(a) * infinity_norm(download(x)) * 0x1p-53);
  EXPECT_NEAR(full_inverse_ratio(random_, Uplo::Lower, x), expected, 1e-9 * expected);
}

TEST_P(Checks, GeneratedMatricesFollowTheirFormulas) {
  const Index n = 60;
  const auto generated = [&](TestMatrix::Kind kind, Index tile_size) {
    return download(loaded(TestMatrix(kind, 0.25), n, Precision::ComplexDouble, tile_size));
  };
  const Dense hilbert = generated(TestMatrix::Kind::Hilbert, 7);
  const Dense random = generated(TestMatrix::Kind::Random, 7);
  const Dense kernel = generated(TestMatrix::Kind::Kernel, 7);
  EXPECT_EQ(random.values, generated(TestMatrix::Kind::Random, 32).values);
  EXPECT_EQ(hilbert(4, 2), 1.0 / 7);
  EXPECT_EQ(hilbert(0, 0), 1 + 2.0 * n + 0.25);
  EXPECT_NE(random(5, 1).imag(), 0);
  for_each_index(n, n, Part::Lower, [&](Index i, Index j) {
    EXPECT_LE(std::abs(random(i, j).real() - (i == j ? n + 0.25 : 0)), 0.5);
    EXPECT_GE(kernel(i, j).real(), std::exp(-25.0));
    EXPECT_EQ(kernel(i, j).real() >= 1, i == j);
  });
  EXPECT_EQ(kernel(9, 9), 1.25);
}

TEST_P(Checks, TheInverseOfMinIsTheSecondDifference) {
  const Index n = 300;
  const Matrix a = loaded(TestMatrix(TestMatrix::Kind::Min), n, Precision::Double, 64);
  const Inversion inversion = invert(a);
  Dense expected(n, n);
  for (Index i = 0; i < n; ++i) expected(i, i) = i + 1 < n ? 2 : 1;
  for (Index i = 1; i < n; ++i) expected(i, i - 1) = -1;
  EXPECT_TRUE(agree(download(a), expected, Part::Lower, Precision::Double));
  EXPECT_NEAR(inversion.log_determinant, 0, 1e-12);
  EXPECT_NEAR(inversion.trace_of_inverse, 2 * n - 1, 1e-10);
}

}  // namespace
}  // namespace tilesolve::testing
