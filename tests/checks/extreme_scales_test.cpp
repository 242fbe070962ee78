#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

// Matrices whose entries are finite, but whose norms or reciprocals may not be.

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;

class Scaled final : public Source {
 public:
  explicit Scaled(double scale) {
    values_.values = {2, 1, 0.5, 1, 3, 1, 0.5, 1, 2};
    for (Value& value : values_.values) value *= scale;
  }
  void load(Uplo /*uplo*/, const Matrix& a) const override { upload(values_, a); }
  void load_columns(Index /*first*/, const Matrix& columns) const override {
    upload(values_, columns);
  }

 private:
  Dense values_{3, 3};
};

class ExtremeScales : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped()) context_.emplace(ContextOptions{.backend = GetParam()});
  }

  Matrix loaded(double scale, Precision precision) {
    Matrix a = context_->allocate(3, 3, precision);
    Scaled(scale).load(Uplo::Lower, a);
    return a;
  }
  Matrix column_of(double value, Precision precision) {
    Matrix b = context_->allocate(3, 1, precision);
    laset(value, value, b);
    return b;
  }

  static void expect_to_pass_until_spoilt(const Matrix& result,
                                          const std::function<double()>& ratio) {
    EXPECT_LT(ratio(), 30);
    Dense values = download(result);
    values(0, 0) *= 0.99;
    upload(values, result);
    EXPECT_GT(ratio(), 30);
  }

  const std::vector<std::pair<double, Precision>> scales{{5e307, Precision::Double},
                                                         {1e-308, Precision::Double},
                                                         {1e38, Precision::Single},
                                                         {1e-38, Precision::Single}};

 private:
  std::optional<Context> context_;
};
RUN_ON_EACH_BACKEND(ExtremeScales);

TEST_P(ExtremeScales, TheChecksOfCholeskyTellRightFromWrong) {
  const Uplo lower = Uplo::Lower;
  for (const auto& [scale, precision] : scales) {
    SCOPED_TRACE(scale);
    const Scaled source(scale);
    const Matrix a = loaded(scale, precision);
    const Matrix b = column_of(scale, precision);
    const Matrix x = column_of(scale, precision);
    posv(lower, a, x);
    expect_to_pass_until_spoilt(x, [&] { return solution_ratio(source, x, b); });
    expect_to_pass_until_spoilt(a, [&] { return solve_ratio(source, lower, a); });
    for (const auto ratio : {inverse_ratio, full_inverse_ratio}) {
      source.load(lower, a);
      invert(a);
      expect_to_pass_until_spoilt(a, [&] { return ratio(source, lower, a); });
    }
    source.load(lower, a);
    factor_of_inverse(a, lower);
    expect_to_pass_until_spoilt(a, [&] { return inverse_factor_ratio(source, lower, a); });
  }
}

TEST_P(ExtremeScales, SoDoThoseOfGeneralMatrices) {
  for (const auto& [scale, precision] : scales) {
    SCOPED_TRACE(scale);
    const Scaled source(scale);
    const Matrix a = loaded(scale, precision);
    const Matrix b = column_of(scale, precision);
    const Matrix x = column_of(scale, precision);
    const Lu lu(a);
    lu.solve(x);
    expect_to_pass_until_spoilt(x, [&] { return general_solution_ratio(source, x, b); });
    expect_to_pass_until_spoilt(a, [&] { return lu_ratio(source, a, lu.ipiv()); });
    for (const auto ratio : {general_inverse_ratio, full_general_inverse_ratio}) {
      const Matrix inverse = Lu(loaded(scale, precision)).inverse();
      expect_to_pass_until_spoilt(inverse, [&] { return ratio(source, inverse); });
    }
  }
}

TEST_P(ExtremeScales, ASubnormalMatrixHasAFactorThatPasses) {
  const Matrix a = loaded(1e-40, Precision::Single);
  cholesky(a);
  expect_to_pass_until_spoilt(a, [&] { return solve_ratio(Scaled(1e-40), Uplo::Lower, a); });
}

TEST_P(ExtremeScales, RcondSurvivesANormThatOverflows) {
  const double one_norm = norm(Norm::One, loaded(5e307, Precision::Double));
  ASSERT_TRUE(std::isinf(one_norm));
  EXPECT_NEAR(cholesky(loaded(5e307, Precision::Double)).rcond(one_norm), 33.0 / 140, 1e-12);
  EXPECT_NEAR(Lu(loaded(5e307, Precision::Double)).rcond(one_norm), 33.0 / 140, 1e-12);
}

TEST_P(ExtremeScales, SubnormalPivotsGiveTheSolutionOrAnError) {
  const Matrix x = column_of(1e-310, Precision::Double);
  const std::vector<std::function<void()>> solves{
      [&] { Lu(loaded(1e-310, Precision::Double)).solve(x); },
      [&] { gels(loaded(1e-310, Precision::Double), column_of(1e-310, Precision::Double), x); }};
  for (const auto& solve : solves) {
    try {
      solve();
      EXPECT_NEAR(download(x)(0, 0).real(), 4.0 / 11, 1e-10);
    } catch (const Singular& error) {
      EXPECT_THAT(error.what(), HasSubstr("too small to divide by"));
    }
  }
}

}  // namespace
}  // namespace tilesolve::testing
