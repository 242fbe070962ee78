#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <tuple>

#include "tests/support/dense.hpp"
#include "tests/support/files.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/oracle.hpp"
#include "tiles/core/names.hpp"
#include "tiles/core/tiled_matrix.hpp"

// Residues must be as accurate as native arithmetic, in the same tiles on the same hard matrix.

namespace tilesolve::testing {
namespace {

using Formula = std::function<Value(Index, Index)>;

template <Element T>
class ResidueGate {
 public:
  /// The matrix is the formula's lower triangle. A complex one also turns in phase, by `turn` for
  /// each row.
  ResidueGate(Context context, Index n, const Formula& formula, double turn = 1)
      : context_(std::move(context)), n_(n), a_(n * n), scales_(n) {
    for_each_index(n, n, Part::Lower, [&](Index i, Index j) {
      const double phase = is_complex(precision_of<T>) ? turn * static_cast<double>(i - j) : 0;
      a_[i + j * n] = detail::narrow<T>(formula(i, j) * std::polar(1.0, phase));
      a_[j + i * n] = detail::conjugate(a_[i + j * n]);
    });
    for (Index i = 0; i < n; ++i)
      scales_[i] = detail::scale_for(std::sqrt(std::abs(a_[i + i * n])));
  }

  /// Returns whether the matrix is positive definite, and native arithmetic could invert it.
  bool expect_parity(Index tiles) {
    const Index tile_size = detail::ceil_div(n_, tiles);
    bool inverted = false;
    for (const Uplo uplo : both_triangles) {
      const std::optional<Errors> native = errors_of(Arithmetic::Native, uplo, tile_size);
      if (!native) continue;
      inverted = true;
      const std::optional<Errors> found = errors_of(Arithmetic::Residues, uplo, tile_size);
      EXPECT_TRUE(found) << "residues fail where native arithmetic does not";
      if (found) expect_as_small(*found, *native);
    }
    return inverted;
  }

  void expect_info(Index info, Index tile_size) {
    for (const Arithmetic arithmetic : {Arithmetic::Native, Arithmetic::Residues}) {
      context_.set_arithmetic(arithmetic);
      for (const Uplo uplo : both_triangles) {
        std::vector<T> a = a_;
        EXPECT_THAT([&] { cholesky(context_.wrap(a.data(), n_, n_, n_, tile_size), uplo); },
                    ::testing::Throws<NotPositiveDefinite>(
                        ::testing::Property(&NotPositiveDefinite::info, info)));
      }
    }
  }

 private:
  struct Errors {
    Residuals residuals;  // after scaling to a diagonal near 1
    double diagonal;      // the largest relative error on the inverse's
  };

  void expect_as_small(const Errors& found, const Errors& native) const {
    fmt::print(
        "{} N {}: factor {:.1e} against {:.1e}, inverse {:.1e} against {:.1e}, diagonal {:.1e} "
        "against {:.1e}\n",
        detail::letter_of(precision_of<T>), n_, found.residuals.factor, native.residuals.factor,
        found.residuals.inverse, native.residuals.inverse, found.diagonal, native.diagonal);
    const double negligible = detail::unit_roundoff(precision_of<T>) / 4;
    EXPECT_LE(found.residuals.factor, std::max(3 * native.residuals.factor, negligible));
    EXPECT_LE(found.residuals.inverse, std::max(3 * native.residuals.inverse, negligible));
    EXPECT_LE(found.diagonal, 10 * native.diagonal);
  }

  std::optional<Errors> errors_of(Arithmetic arithmetic, Uplo uplo, Index tile_size) {
    std::vector<T> factor = a_;
    std::vector<T> inverse = a_;
    context_.set_arithmetic(arithmetic);
    try {
      cholesky(context_.wrap(factor.data(), n_, n_, n_, tile_size), uplo);
      invert(context_.wrap(inverse.data(), n_, n_, n_, tile_size), uplo);
    } catch (const NumericalError&) {
      return std::nullopt;
    }
    EXPECT_EQ(context_.arithmetic_used(), arithmetic);

    std::vector<T> a(a_.size());
    for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
      const auto lower = [&](const std::vector<T>& x) {
        return uplo == Uplo::Lower ? Value(x[i + j * n_]) : std::conj(Value(x[j + i * n_]));
      };
      a[i + j * n_] = detail::narrow<T>(lower(a_) * scales_[i] * scales_[j]);
      a[j + i * n_] = detail::conjugate(a[i + j * n_]);
      factor[i + j * n_] = detail::narrow<T>(lower(factor) * scales_[i]);
      inverse[i + j * n_] = detail::narrow<T>(lower(inverse) / scales_[i] / scales_[j]);
    });
    if (reference_.empty()) reference_ = precise_inverse_diagonal(n_, a);
    if (std::isnan(reference_[0])) return std::nullopt;  // it is indefinite, and passed by rounding
    double worst = 0;
    for (Index i = 0; i < n_; ++i) {
      const double error = std::abs(std::real(inverse[i + i * n_]) / reference_[i] - 1);
      if (!(error <= worst)) worst = error;
    }
    return Errors{residuals_of(n_, a, factor, inverse), worst};
  }

  Context context_;
  Index n_;
  std::vector<T> a_;
  std::vector<double> scales_;
  std::vector<long double> reference_;
};

// The last parameter is the side of the grid.
class ResidueAccuracy : public ::testing::TestWithParam<std::tuple<Backend, Precision, int>> {
 public:
  static std::string name_of(const ::testing::TestParamInfo<ParamType>& info) {
    const auto [backend, precision, side] = info.param;
    return fmt::format("{}_{}", detail::name_of(backend), detail::letter_of(precision));
  }

 protected:
  void SetUp() override {
    if (const auto reason = on_cpu() ? std::nullopt : missing_gpus()) GTEST_SKIP() << *reason;
    const auto [backend, precision, side] = GetParam();
    context_.emplace(
        ContextOptions{backend, std::vector<int>(on_cpu() ? 0 : side * side), Grid{side, side}});
  }

  static bool on_cpu() { return std::get<0>(GetParam()) == Backend::Cpu; }
  static Precision precision() { return std::get<1>(GetParam()); }
  static bool is_single() { return detail::is_single(precision()); }
  // The CPU's product is a plain reference, and slow.
  static Index size() { return on_cpu() ? 200 : 600; }

  [[nodiscard]] bool expect_parity(Index n, const Formula& formula, Index tiles = 6,
                                   double turn = 1) const {
    return detail::with_element_type(precision(), [&]<class T>() {
      return ResidueGate<T>(*context_, n, formula, turn).expect_parity(tiles);
    });
  }

  void expect_info(Index info, Index n, const Formula& formula, Index tile_size) const {
    detail::with_element_type(precision(), [&]<class T>() {
      ResidueGate<T>(*context_, n, formula).expect_info(info, tile_size);
    });
  }

  static Dense loaded(const Source& source, Index n) {
    Dense a(n, n);
    source.load_columns(0, Context({Backend::Cpu}).wrap(a.values.data(), n, n, n));
    return a;
  }

  // Of smoothness 3/2.
  static double matern(double distance) { return (1 + distance) * std::exp(-distance); }
  static Value matern_on_a_line(Index i, Index j) {
    return matern(static_cast<double>(std::abs(i - j)) / 10);
  }

 private:
  std::optional<Context> context_;
};
INSTANTIATE_TEST_SUITE_P(On, ResidueAccuracy,
                         ::testing::Combine(::testing::Values(Backend::Cpu, Backend::Cuda),
                                            ::testing::ValuesIn(all_precisions),
                                            ::testing::Values(1)),
                         ResidueAccuracy::name_of);
INSTANTIATE_TEST_SUITE_P(OnAGrid, ResidueAccuracy,
                         ::testing::Values(std::tuple(Backend::Cpu, Precision::Double, 2),
                                           std::tuple(Backend::Cuda, Precision::Double, 2),
                                           std::tuple(Backend::Cuda, Precision::ComplexSingle, 2)),
                         ResidueAccuracy::name_of);

TEST_P(ResidueAccuracy, OnKernelMatricesDownToTheLeastJitter) {
  const Dense kernel = loaded(TestMatrix(TestMatrix::Kind::Kernel), size());
  int inverted = 0;
  for (double jitter = is_single() ? 1e-2 : 1e-8; inverted < 12; jitter /= 10) {
    SCOPED_TRACE(jitter);
    const auto entry = [&](Index i, Index j) {
      return kernel(i, j).real() + (i == j ? jitter : 0);
    };
    if (!expect_parity(size(), entry)) break;
    ++inverted;
  }
  EXPECT_GE(inverted, 3);
}

TEST_P(ResidueAccuracy, OnMaternAndBrownianCovariances) {
  EXPECT_TRUE(expect_parity(size(), matern_on_a_line));
  EXPECT_TRUE(expect_parity(size(), [](Index /*i*/, Index j) { return 0.1 * (j + 1); }));

  Random random;
  std::vector<double> times(size());
  double time = 0;
  for (double& each : times) each = time += std::uniform_real_distribution(0.5, 1.5)(random);
  EXPECT_TRUE(expect_parity(
      size(), [&](Index /*i*/, Index j) { return times[j]; }, 2));
}

// For such steps, native sums round to the very answer, unless phases spoil them.
TEST_P(ResidueAccuracy, OnBrownianCovariancesWithRoundSteps) {
  const auto walk = [](double step) {
    return [=](Index /*i*/, Index j) { return step * static_cast<double>(j + 1); };
  };
  for (const double step : {2.0, 3.0, 10.0, 0.01, 17.0}) {
    SCOPED_TRACE(step);
    EXPECT_TRUE(expect_parity(on_cpu() ? 196 : 1024, walk(step), on_cpu() ? 5 : 2, 0));
    EXPECT_TRUE(expect_parity(on_cpu() ? 2 * size() : 1024, walk(step), 2));
  }
  EXPECT_TRUE(expect_parity(666, walk(365), 2, 0));
  EXPECT_TRUE(expect_parity(size(), walk(3), 2));
}

TEST_P(ResidueAccuracy, OnBrownianCovariancesThatAreScaledOrMixed) {
  const auto walk = [](Index i, Index j) { return 3 * static_cast<double>(std::min(i, j) + 1); };
  const auto exponent = [](Index i) { return static_cast<int>(i * 17 % 47) - 23; };
  const auto swapped = [](Index i) { return i < 2 ? 1 - i : i; };
  for (const Formula& entry : std::vector<Formula>{
           [&](Index i, Index j) { return std::ldexp(walk(i, j), exponent(i) + exponent(j)); },
           [&](Index i, Index j) { return walk(swapped(i), swapped(j)); },
           [&](Index i, Index j) { return j == 0 && i > 0 ? 0 : walk(i, j); },
           [&](Index i, Index j) { return (i - j) % 2 == 0 ? walk(i / 2, j / 2) : 0; }}) {
    EXPECT_TRUE(expect_parity(size(), entry, 2, 0));
  }
}

TEST_P(ResidueAccuracy, OnBrownianCovariancesAtRandomTimes) {
  Random random;
  const auto draw = [&](double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution(0.0, 1.0)(random));
  };
  for (int round = 0; round < 24; ++round) {
    SCOPED_TRACE(round);
    const double step = draw(1, 1000);
    const double nugget = round % 3 == 0 ? step * draw(1e-4, 1e3) : 0;
    std::vector<double> times(static_cast<std::size_t>(draw(24, 120)));
    double time = round % 3 == 1 ? std::round(step * draw(1, 100)) : 0;
    for (double& each : times)
      each = time += round % 2 == 0 ? std::round(step) : step * draw(0.5, 2);
    const auto entry = [&](Index i, Index j) { return times[j] + (i == j ? nugget : 0); };
    EXPECT_TRUE(expect_parity(std::ssize(times), entry, 2 + round % 4, round < 16 ? 0 : 1));
  }
}

// The guard lets these through. The inverse is sparse, and residues' errors in it are dense.
TEST_P(ResidueAccuracy, OnBrownianCovariancesAtUnsortedTimes) {
  Random random;
  std::vector<double> times(on_cpu() ? 520 : 1024);
  std::iota(times.begin(), times.end(), 1.0);
  std::ranges::shuffle(times, random);
  const auto entry = [&](Index i, Index j) { return 3 * std::min(times[i], times[j]); };
  EXPECT_TRUE(expect_parity(std::ssize(times), entry, 2));
}

// The products of a step are all equal, so whatever befalls one befalls all.
TEST_P(ResidueAccuracy, OnEqualCorrelations) {
  for (const double correlation : {0.637, 0.98}) {
    for (const Index n : {64, 96})
      EXPECT_TRUE(expect_parity(
          n, [&](Index i, Index j) { return i == j ? 1 : correlation; }, 2));
  }
}

TEST_P(ResidueAccuracy, OnAllOnesDownToTheLeastJitter) {
  int inverted = 0;
  for (double ulps = 0x1p16; ulps > 1; ulps /= 6) {
    SCOPED_TRACE(ulps);
    const double diagonal = 1 + ulps * detail::unit_roundoff(precision());
    if (!expect_parity(
            size(), [&](Index i, Index j) { return i == j ? diagonal : 1; }, 2, 0))
      break;
    ++inverted;
  }
  EXPECT_GE(inverted, 1);
}

// One variable repeats the one before it, with a variance that is a little too small.
TEST_P(ResidueAccuracy, FindsAPivotThatIsBarelyNegative) {
  const Index twin = size() - 10;
  const double deficit = 100 * detail::unit_roundoff(precision());
  const auto entry = [&](Index i, Index j) {
    const auto point = [&](Index k) { return k == twin ? k - 1 : k; };
    return std::pow(0.9, point(i) - point(j)) - (i == twin && j == twin ? deficit : 0);
  };
  expect_info(twin + 1, size(), entry, twin - 1);
  expect_info(twin + 1, size(), entry, twin / 5);
}

// A row has a few large entries, and many small ones that native arithmetic rounds to their own
// size.
TEST_P(ResidueAccuracy, OnShortCorrelationsAmongScatteredPoints) {
  const Index n = on_cpu() ? 300 : 2048;
  Random random;
  std::uniform_real_distribution coordinate(0.0, std::sqrt(n));
  std::vector<std::complex<double>> points(n);
  for (auto& point : points) point = {coordinate(random), coordinate(random)};
  for (const double length : {0.5, 2.0}) {
    SCOPED_TRACE(length);
    const auto entry = [&](Index i, Index j) {
      return matern(std::abs(points[i] - points[j]) / length) + (i == j ? 0.01 : 0);
    };
    EXPECT_TRUE(expect_parity(n, entry, 4));
  }
}

TEST_P(ResidueAccuracy, OnRowsScaledOverFourteenDigits) {
  Random random;
  std::vector<double> scales(size());
  for (double& scale : scales)
    scale = std::pow(10, std::uniform_real_distribution(-7.0, 7.0)(random));
  EXPECT_TRUE(expect_parity(
      size(), [&](Index i, Index j) { return matern_on_a_line(i, j) * scales[i] * scales[j]; }));
}

TEST_P(ResidueAccuracy, NearTheEndsOfTheExponentRange) {
  const double large = is_single() ? 1e32 : 1e300;
  for (const double scale : {large, 1 / large}) {
    EXPECT_TRUE(
        expect_parity(size(), [&](Index i, Index j) { return matern_on_a_line(i, j) * scale; }));
  }
}

TEST_P(ResidueAccuracy, OnThePublicMatrices) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  for (const PublicMatrix& matrix : matrices) {
    const bool is_indefinite = matrix.path.parent_path().filename() == "indefinite";
    if (matrix.info != 0 && !is_indefinite) continue;
    SCOPED_TRACE(matrix.path);
    const MatrixFile file(matrix.path);
    if (file.size() == 1 || (on_cpu() && file.size() > 2 * size())) continue;
    if (is_complex(file.precision()) && !is_complex(precision())) continue;
    const Dense a = loaded(file, file.size());
    if (is_indefinite) {
      expect_info(matrix.info.value_or(0), a.rows, std::cref(a), 4);
    } else {
      EXPECT_TRUE(expect_parity(a.rows, std::cref(a)) || is_single());
    }
  }
}

}  // namespace
}  // namespace tilesolve::testing
