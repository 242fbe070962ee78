#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <optional>

#include "tests/support/dense.hpp"
#include "tests/support/files.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/oracle.hpp"
#include "tiles/core/tiled_matrix.hpp"

// Residues must be as accurate as native arithmetic, in the same tiles on the same hard matrix.

namespace tilesolve::testing {
namespace {

using Formula = std::function<Value(Index, Index)>;

template <Element T>
class ResidueGate {
 public:
  /// The matrix is the formula's lower triangle. A complex one also turns in phase.
  ResidueGate(Backend backend, Index n, const Formula& formula)
      : context_({backend}), n_(n), a_(n * n), scales_(n) {
    for_each_index(n, n, Part::Lower, [&](Index i, Index j) {
      const double phase = is_complex(precision_of<T>) ? static_cast<double>(i - j) : 0;
      a_[i + j * n] = detail::narrow<T>(formula(i, j) * std::polar(1.0, phase));
      a_[j + i * n] = detail::conjugate(a_[i + j * n]);
    });
    for (Index i = 0; i < n; ++i)
      scales_[i] = detail::scale_for(std::sqrt(std::abs(a_[i + i * n])));
  }

  /// Returns whether native arithmetic could invert the matrix.
  bool expect_parity() {
    const Index tile_size = detail::ceil_div(n_, 6);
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
    if (reference_.empty()) reference_ = precise_inverse_diagonal(n_, {a.begin(), a.end()});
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

class ResidueAccuracy : public OnEachBackend {
 protected:
  // The CPU's product is a plain reference, and slow.
  static Index size() { return GetParam() == Backend::Cpu ? 200 : 600; }

  static bool expect_parity(Precision precision, Index n, const Formula& formula) {
    return detail::with_element_type(precision, [&]<class T>() {
      return ResidueGate<T>(GetParam(), n, formula).expect_parity();
    });
  }

  static Dense loaded(const Source& source, Index n) {
    Dense a(n, n);
    source.load_columns(0, Context({Backend::Cpu}).wrap(a.values.data(), n, n, n));
    return a;
  }

  // Of smoothness 3/2, on a line.
  static Value matern(Index i, Index j) {
    const double distance = static_cast<double>(std::abs(i - j)) / 10;
    return (1 + distance) * std::exp(-distance);
  }
};
RUN_ON_EACH_BACKEND(ResidueAccuracy);

TEST_P(ResidueAccuracy, OnKernelMatricesDownToTheLeastJitter) {
  const Dense kernel = loaded(TestMatrix(TestMatrix::Kind::Kernel), size());
  for (const Precision precision : all_precisions) {
    int inverted = 0;
    for (double jitter = detail::is_single(precision) ? 1e-2 : 1e-8; inverted < 12; jitter /= 10) {
      SCOPED_TRACE(jitter);
      const auto entry = [&](Index i, Index j) {
        return kernel(i, j).real() + (i == j ? jitter : 0);
      };
      if (!expect_parity(precision, size(), entry)) break;
      ++inverted;
    }
    EXPECT_GE(inverted, 3);
  }
}

TEST_P(ResidueAccuracy, OnMaternAndBrownianCovariances) {
  for (const Precision precision : all_precisions) {
    EXPECT_TRUE(expect_parity(precision, size(), matern));
    EXPECT_TRUE(
        expect_parity(precision, size(), [](Index /*i*/, Index j) { return 0.1 * (j + 1); }));
  }
}

TEST_P(ResidueAccuracy, OnRowsScaledOverFourteenDigits) {
  Random random;
  std::vector<double> scales(size());
  for (double& scale : scales)
    scale = std::pow(10, std::uniform_real_distribution(-7.0, 7.0)(random));
  for (const Precision precision : all_precisions) {
    EXPECT_TRUE(expect_parity(
        precision, size(), [&](Index i, Index j) { return matern(i, j) * scales[i] * scales[j]; }));
  }
}

TEST_P(ResidueAccuracy, NearTheEndsOfTheExponentRange) {
  for (const Precision precision : all_precisions) {
    const double large = detail::is_single(precision) ? 1e32 : 1e300;
    for (const double scale : {large, 1 / large}) {
      EXPECT_TRUE(
          expect_parity(precision, size(), [&](Index i, Index j) { return matern(i, j) * scale; }));
    }
  }
}

TEST_P(ResidueAccuracy, OnThePublicMatrices) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  for (const PublicMatrix& matrix : matrices) {
    if (matrix.info != 0) continue;
    SCOPED_TRACE(matrix.path);
    const MatrixFile file(matrix.path);
    // The reference is slow for a large one, and the smallest have no product worth the name.
    if (file.size() > 2 * size() || file.size() < 10) continue;
    const Dense a = loaded(file, file.size());
    for (const Precision precision : all_precisions) {
      if (is_complex(file.precision()) && !is_complex(precision)) continue;
      const bool inverted = expect_parity(precision, a.rows, a);
      EXPECT_TRUE(inverted || detail::is_single(precision));
    }
  }
}

}  // namespace
}  // namespace tilesolve::testing
