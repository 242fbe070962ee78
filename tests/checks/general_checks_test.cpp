#include <cmath>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

class GeneralChecks : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    if (!IsSkipped()) context_.emplace(ContextOptions{.backend = GetParam()});
  }

  // Columns of the source, from `first`.
  Matrix loaded(Index rows, Index cols, Precision precision, Index first = 0) {
    Matrix a = context_->allocate(rows, cols, precision, 64);
    source.load_columns(first, a);
    return a;
  }

  // When one entry is off by a small part of the largest, or is NaN.
  static void expect_to_notice(const Matrix& a, Index row, Index col,
                               const std::function<double()>& ratio) {
    EXPECT_LT(ratio(), 5);
    const Dense good = download(a);
    const double fraction = detail::is_single(a.precision()) ? 1e-1 : 1e-9;
    for (const double change : {fraction * norm(Norm::Max, a), std::nan("")}) {
      Dense spoilt = good;
      spoilt(row, col) += change;
      upload(spoilt, a);
      EXPECT_FALSE(ratio_passes(ratio()))
          << detail::letter_of(a.precision()) << " at " << row << ", " << col;
    }
    upload(good, a);
  }

  const RandomMatrix source{};
  const std::vector<std::pair<Index, Index>> shapes{{200, 200}, {200, 90}, {90, 200}};

 private:
  std::optional<Context> context_;
};
RUN_ON_EACH_BACKEND(GeneralChecks);

TEST_P(GeneralChecks, NoticeAWrongFactorOrPivot) {
  for (const Precision precision : all_precisions) {
    for (const auto& [rows, cols] : shapes) {
      const Matrix a = loaded(rows, cols, precision);
      std::vector<Index> ipiv(std::min(rows, cols));
      getrf(a, ipiv);
      const auto ratio = [&] { return lu_ratio(source, a, ipiv); };
      expect_to_notice(a, rows - 1, 3, ratio);
      expect_to_notice(a, 3, cols - 1, ratio);
      ipiv[70] = ipiv[70] == 71 ? 72 : 71;
      EXPECT_FALSE(ratio_passes(ratio()));
    }
  }
}

TEST_P(GeneralChecks, PassFactorsNearOverflow) {
  struct Huge : GeneralSource {
    void load_columns(Index first, const Matrix& columns) const override {
      RandomMatrix().load_columns(first, columns);
      Dense values = download(columns);
      for (Value& value : values.values) value *= 4e37;
      upload(values, columns);
    }
  };
  const Matrix a = loaded(30, 30, Precision::Single);
  Huge().load_columns(0, a);
  const Lu lu(a);
  EXPECT_LT(lu_ratio(Huge(), a, lu.ipiv()), 5);
}

TEST_P(GeneralChecks, NoticeAWrongInverse) {
  for (const Precision precision : all_precisions) {
    const Matrix x = Lu(loaded(200, 200, precision)).inverse();
    expect_to_notice(x, 150, 7, [&] { return general_inverse_ratio(source, x); });
    expect_to_notice(x, 150, 7, [&] { return full_general_inverse_ratio(source, x); });
  }
}

TEST_P(GeneralChecks, NoticeAWrongSolution) {
  for (const Precision precision : all_precisions) {
    for (const auto& [rows, cols] : shapes) {
      const Matrix b = loaded(rows, 3, precision, cols);
      const Matrix x = loaded(cols, 3, precision);
      gels(loaded(rows, cols, precision), b, x);
      expect_to_notice(x, cols - 1, 2, [&] { return least_squares_ratio(source, x, b); });
      if (rows > cols) continue;
      expect_to_notice(x, 0, 1, [&] { return general_solution_ratio(source, x, b); });
    }
  }
}

}  // namespace
}  // namespace tilesolve::testing
