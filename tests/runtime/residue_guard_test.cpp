#include <cmath>
#include <functional>
#include <vector>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

// Which matrices the guard takes from residues. The accuracy gate judges what that gains.

namespace tilesolve::testing {
namespace {

class GuardedResidues : public OnEachBackend {
 protected:
  static constexpr Index n = 100;
  using Formula = std::function<double(Index, Index)>;
  using Routine = std::function<void(const Matrix&, Uplo)>;

  static double brownian(Index i, Index j) { return 3 * static_cast<double>(std::min(i, j) + 1); }

  static void factors(const Matrix& a, Uplo uplo) { potrf(uplo, a); }
  static void inverts(const Matrix& a, Uplo uplo) { invert(a, uplo); }
  static void factors_inverse(const Matrix& a, Uplo uplo) { factor_of_inverse(a, uplo); }

  // On a machine where residues always pay, in both triangles and both orders.
  static void expect_used(Arithmetic requested, const Routine& routine, const Formula& formula,
                          Arithmetic expected) {
    auto [context, executor] = make_context({.backend = GetParam(), .like_a_gpu = true});
    executor->always_gain_from_residues();
    for (const Uplo uplo : both_triangles) {
      for (const bool is_row_major : {false, true}) {
        std::vector<double> values(n * n);  // the other triangle must not count
        for_each_index(n, n, part_of(uplo), [&](Index i, Index j) {
          values[is_row_major ? i * n + j : i + j * n] = formula(i, j);
        });
        context.set_arithmetic(requested);
        routine(is_row_major ? context.wrap_row_major(values.data(), n, n, n, 16)
                             : context.wrap(values.data(), n, n, n, 16),
                uplo);
        context.wait();
        EXPECT_EQ(context.arithmetic_used(), expected) << "row-major: " << is_row_major;
      }
    }
  }
};
RUN_ON_EACH_BACKEND(GuardedResidues);

TEST_P(GuardedResidues, LeavesOnlyTheFactorizationNativeIfResiduesAreForced) {
  expect_used(Arithmetic::Residues, factors, brownian, Arithmetic::Native);
  expect_used(Arithmetic::Residues, inverts, brownian, Arithmetic::Residues);
}

TEST_P(GuardedResidues, MakesTheAutomaticChoiceNativeForTheMatrixAndItsFactor) {
  expect_used(Arithmetic::Auto, inverts, brownian, Arithmetic::Native);
  expect_used(Arithmetic::Auto, factors_inverse, brownian, Arithmetic::Native);
  const auto factors_then_inverts = [](const Matrix& a, Uplo uplo) {
    potrf(uplo, a);
    potri(uplo, a);
  };
  expect_used(Arithmetic::Auto, factors_then_inverts, brownian, Arithmetic::Native);
}

TEST_P(GuardedResidues, FindsScaledAndInterleavedWalks) {
  const auto scaled = [](Index i, Index j) {
    return brownian(i, j) * static_cast<double>((1 + i % 7) * (1 + j % 7));
  };
  const auto interleaved = [](Index i, Index j) { return (i - j) % 8 == 0 ? brownian(i, j) : 0; };
  expect_used(Arithmetic::Auto, factors, scaled, Arithmetic::Native);
  expect_used(Arithmetic::Auto, factors, interleaved, Arithmetic::Native);
}

TEST_P(GuardedResidues, LetsADominantDiagonalThrough) {
  for (const double beside : {0.0, 1.0}) {
    const auto entry = [&](Index i, Index j) { return i == j ? n : beside; };
    expect_used(Arithmetic::Auto, factors, entry, Arithmetic::Residues);
  }
}

// The rows are parallel but for rounding, or nearly constant.
TEST_P(GuardedResidues, LetsKernelMatricesThrough) {
  for (const double power : {1, 2}) {
    const auto entry = [&](Index i, Index j) {
      return std::exp(-std::pow(static_cast<double>(std::abs(i - j)) / 1e6, power)) +
             (i == j ? 0.01 : 0);
    };
    expect_used(Arithmetic::Auto, factors, entry, Arithmetic::Residues);
  }
}

TEST_P(GuardedResidues, LeavesAnEarlierFailureToTheWait) {
  Context context({GetParam()});
  context.set_arithmetic(Arithmetic::Residues);
  const Matrix zeros = context.allocate(n, n, Precision::Double, 16);
  const Matrix good = context.allocate(n, n, Precision::Double, 16);
  laset(0, 0, zeros);
  laset(1, 2, good);
  potrf(Uplo::Lower, zeros);
  potrf(Uplo::Lower, good);
  EXPECT_THROW(context.wait(), NotPositiveDefinite);
}

}  // namespace
}  // namespace tilesolve::testing
