#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

class Panels : public OnEachBackend {
 protected:
  static Index tile_size() { return GetParam() == Backend::Cuda ? 160 : 24; }
  static std::size_t bytes_of_tiles(Index count) {
    return count * tile_size() * tile_size() * sizeof(double);
  }

  // Without the guard, whose extra jobs could hide a race.
  static Matrix matrix_on(Grid grid, std::optional<std::size_t> budget) {
    const std::vector<int> gpus(GetParam() == Backend::Cuda ? grid.rows * grid.cols : 0);
    const Index n = 9 * tile_size() + 5;
    return Context({GetParam(), gpus, grid, budget}).allocate(n, n, Precision::Double, tile_size());
  }

  // The inverse, and then its QR factors.
  static Dense after_lu_and_qr(const Matrix& a) {
    RandomMatrix().load_columns(0, a);
    Lu(a).inverse();
    EXPECT_LT(general_inverse_ratio(RandomMatrix(), a), 5);
    geqrf(a, a.context().allocate(a.rows(), 1, a.precision(), a.tile_size()));
    return download(a);
  }
};
RUN_ON_EACH_BACKEND(Panels);

// A column has ten tiles, so under the smaller budget it is gathered in the host's memory.
TEST_P(Panels, StayWithinABudgetThatMayNotHoldOne) {
  for (const Index tiles : {45, 6}) {
    const Matrix a = matrix_on({}, bytes_of_tiles(tiles));
    RandomMatrix().load_columns(0, a);
    const Lu lu(a);
    EXPECT_LT(lu_ratio(RandomMatrix(), a, lu.ipiv()), 5);
    after_lu_and_qr(a);
    EXPECT_LE(a.context().statistics().peak_device_bytes, bytes_of_tiles(tiles));
  }
}

TEST_P(Panels, RepeatsGiveTheSameBits) {
  for (const Matrix& a :
       {matrix_on({}, {}), matrix_on({2, 2}, {}), matrix_on({1, 2}, bytes_of_tiles(30))}) {
    const Dense first = after_lu_and_qr(a);
    for (int repeat = 0; repeat < 5; ++repeat)
      ASSERT_TRUE(after_lu_and_qr(a).values == first.values) << repeat;
  }
}

}  // namespace
}  // namespace tilesolve::testing
