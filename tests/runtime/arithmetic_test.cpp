#include <gmock/gmock.h>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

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

// A tile of residues has 32 records of 1920 bytes, and each of the two buffers has eight tiles.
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

}  // namespace
}  // namespace tilesolve::testing
