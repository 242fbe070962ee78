#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"
#include "tiles/executors/thresholds.hpp"

// Choosing residues, and what they cost. The machines called "residues" test every routine by them.

namespace tilesolve::testing {
namespace {

class ChosenArithmetic : public OnEachBackend {
 protected:
  static constexpr Index tile_size = 32;

  static Matrix matrix_on(std::optional<std::size_t> budget) {
    Context context({.backend = GetParam(), .grid = Grid{}, .device_memory = budget});
    context.set_arithmetic(Arithmetic::Residues);
    Matrix a = context.allocate_triangle(250, Precision::Double, Uplo::Lower, tile_size);
    source.load(Uplo::Lower, a);
    return a;
  }

  static inline const TestMatrix source{TestMatrix::Kind::Kernel, 1e-3};
};
RUN_ON_EACH_BACKEND(ChosenArithmetic);

TEST_P(ChosenArithmetic, IsReportedAndNeverJudgesItself) {
  const Matrix a = matrix_on({});
  Context context = a.context();
  EXPECT_EQ(context.arithmetic_used(), Arithmetic::Native);
  invert(a);
  EXPECT_EQ(context.arithmetic_used(), Arithmetic::Residues);

  context.set_arithmetic(Arithmetic::Residues);
  EXPECT_LT(full_inverse_ratio(source, Uplo::Lower, a), 5);
  EXPECT_EQ(context.arithmetic_used(), Arithmetic::Native);
  lauum(Uplo::Lower, a);
  EXPECT_EQ(context.arithmetic_used(), Arithmetic::Residues);
  EXPECT_THROW(context.set_arithmetic(Arithmetic{3}), InvalidArgument);
}

TEST_P(ChosenArithmetic, GivesTheSameBitsEachTime) {
  const Matrix a = matrix_on({});
  const Matrix again = matrix_on({});
  invert(a);
  invert(again);
  EXPECT_TRUE(download(a).values == download(again).values);
}

TEST_P(ChosenArithmetic, CountsTheFlopsOfNativeArithmetic) {
  const Matrix a = matrix_on({});
  invert(a);
  EXPECT_NEAR(a.context().completed_flops() / std::pow(a.rows(), 3), 1, 1e-9);
}

// A tile of residues has 32 records of 1920 bytes, and the buffer has 16 tiles.
TEST_P(ChosenArithmetic, KeepsWithinABudget) {
  const Matrix unlimited = matrix_on({});
  invert(unlimited);
  for (const std::size_t budget : {1'000'000, 500'000}) {
    const Matrix a = matrix_on(budget);
    invert(a);
    EXPECT_LE(a.context().statistics().peak_device_bytes, budget);
    EXPECT_LT(inverse_ratio(source, Uplo::Lower, a), 5);
    // A GPU's native kernels round differently as their calls span more tiles.
    if (GetParam() == Backend::Cpu) {
      EXPECT_TRUE(download(a).values == download(unlimited).values);
    }
  }
}

TEST_P(ChosenArithmetic, SaysHowMuchMemoryItNeeds) {
  const Matrix a = matrix_on(100'000);
  const Dense before = download(a);
  EXPECT_THAT([&] { invert(a); },
              ::testing::ThrowsMessage<OutOfMemory>(::testing::HasSubstr("it needs")));
  EXPECT_TRUE(download(a).values == before.values);
}

// By default each of these is one tile on a GPU, and the first is on the CPU too.
TEST_P(ChosenArithmetic, CutsASingleTileThatStillSuitsOtherMatrices) {
  Context context = matrix_on({}).context();
  const Matrix a = context.allocate_triangle(100, Precision::Double);
  const Matrix b = context.allocate(100, 300, Precision::Double);
  source.load(Uplo::Lower, a);
  invert(a);
  EXPECT_EQ(context.arithmetic_used(), Arithmetic::Residues);
  EXPECT_LT(inverse_ratio(source, Uplo::Lower, a), 5);

  TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, a);
  laset(1, 1, b);
  posv(Uplo::Lower, a, b);
  const Dense x = download(b);  // the first column of min(i, j) is all ones
  EXPECT_EQ(x(0, 299), 1.0);
  EXPECT_EQ(x(99, 299), 0.0);
}

TEST_P(ChosenArithmetic, LetsNoRightHandSideSpoilTheOthers) {
  constexpr Index n = 200;
  constexpr Index count = 30;
  Context context = matrix_on({}).context();
  using Solve = std::function<void(const Matrix&, const Matrix&)>;
  const auto last_solution = [&](const Solve& solve, double outlier) {
    const Matrix a = context.allocate(n, n, Precision::Double, tile_size);
    source.load_columns(0, a);
    std::vector<double> b(n * count, 1);
    b[5] = outlier;
    solve(a, context.wrap(b.data(), n, count, n, tile_size));
    return std::vector(b.end() - n, b.end());
  };
  const auto least_squares = [&](const Matrix& a, const Matrix& b) {
    const Matrix x = context.allocate(n, count, Precision::Double, tile_size);
    gels(a, b, x);
    lacpy(x, b);
    context.wait();
  };
  for (const Solve& solve :
       std::vector<Solve>{[](const Matrix&a, const Matrix&b) { cholesky(a).solve(b); },
                          [](const Matrix&a, const Matrix&b) { Lu(a).solve(b); }, least_squares}) {
    EXPECT_TRUE(last_solution(solve, 1e30) == last_solution(solve, 1));
  }
}

TEST(ResidueThresholds, DependOnTheCardThePrecisionTheOrderAndTheTiles) {
  using namespace detail;
  const auto gains = [](const tuning::ResidueThresholds& card, ElementType type, Index n,
                        Index tile_size, bool ends_with_trtri = false) {
    return reaches(card, {n, n, tile_size, type, Part::Lower}, ends_with_trtri);
  };
  EXPECT_TRUE(gains(tuning::residues_on_hopper, ElementType::Double, 16384, 1024));
  EXPECT_FALSE(gains(tuning::residues_on_hopper, ElementType::Double, 16384, 1024, true));
  EXPECT_FALSE(gains(tuning::residues_on_hopper, ElementType::Double, 16384, 512));
  EXPECT_FALSE(gains(tuning::residues_on_hopper, ElementType::Double, 8192, 1024));
  EXPECT_TRUE(gains(tuning::residues_on_hopper, ElementType::Single, 8192, 1024));
  EXPECT_FALSE(gains(tuning::residues_with_fast_fp64, ElementType::Double, 131072, 4096));
  EXPECT_TRUE(gains(tuning::residues_with_slow_fp64, ElementType::Double, 8192, 1024));
  EXPECT_FALSE(gains(tuning::residues_with_slow_fp64, ElementType::Single, 131072, 4096));
}

class AutomaticArithmetic : public OnEachBackend {
 protected:
  // What the call takes on a machine where residues always pay, for a matrix of 8 x 8 tiles.
  static Arithmetic used_by(const std::function<void(const Matrix&)>& call, Machine machine = {}) {
    machine.backend = GetParam();
    machine.like_a_gpu = true;
    machine.arithmetic = Arithmetic::Auto;
    auto [context, executor] = make_context(machine);
    executor->always_gain_from_residues();
    const Matrix a = context.allocate(128, 128, Precision::Double, 16);
    TestMatrix(TestMatrix::Kind::Random).load_columns(0, a);
    call(a);
    context.wait();
    return context.arithmetic_used();
  }

  static void inverts(const Matrix& a) { invert(a); }
};
RUN_ON_EACH_BACKEND(AutomaticArithmetic);

TEST_P(AutomaticArithmetic, TakesResiduesForTheCholeskyFamilyAlone) {
  EXPECT_EQ(used_by(inverts), Arithmetic::Residues);
  EXPECT_EQ(used_by([](const Matrix& a) { potrf(Uplo::Upper, a); }), Arithmetic::Residues);
  EXPECT_EQ(used_by([](const Matrix& a) { potri(Uplo::Lower, a); }), Arithmetic::Residues);
  EXPECT_EQ(used_by([](const Matrix& a) { factor_of_inverse(a); }), Arithmetic::Residues);
  EXPECT_EQ(used_by([](const Matrix& a) { trtri(Uplo::Lower, Diag::NonUnit, a); }),
            Arithmetic::Native);
  EXPECT_EQ(used_by([](const Matrix& a) { static_cast<void>(Lu(a).inverse()); }),
            Arithmetic::Native);
}

// The matrix takes 131 kB, its records 492 kB, and the replicas of one task 92 kB.
TEST_P(AutomaticArithmetic, IsNativeWithoutRoomOnOneDevice) {
  EXPECT_EQ(used_by(inverts, {.device_memory = std::size_t{8} << 30}), Arithmetic::Residues);
  // This leaves nothing for workspaces, which only a GPU needs.
  EXPECT_EQ(used_by(inverts, {.device_memory = 1 << 30}),
            GetParam() == Backend::Cpu ? Arithmetic::Residues : Arithmetic::Native);
  EXPECT_EQ(used_by(inverts, {.device_memory = 600'000}), Arithmetic::Native);
  EXPECT_EQ(used_by(inverts, {.device_memory = 50'000}), Arithmetic::Native);
}

TEST_P(AutomaticArithmetic, TakesResiduesOnAGridWithRoomForTheirReplicas) {
  EXPECT_EQ(used_by(inverts, {.grid = {2, 2}}), Arithmetic::Residues);
  EXPECT_EQ(used_by(inverts, {.grid = {2, 2}, .device_memory = 500'000}), Arithmetic::Native);
}

}  // namespace
}  // namespace tilesolve::testing
