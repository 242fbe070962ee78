#include <gmock/gmock.h>

#include "tests/support/cases.hpp"
#include "tiles/executors/thresholds.hpp"
#include "tiles/runtime/internals.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include <thread>

#include "kernels/cuda/current_gpu.hpp"
#endif

// What passes between a grid's devices, and how many of them a matrix takes.

namespace tilesolve::testing {
namespace {

using namespace detail;

class Grids : public OnEachBackend {
 protected:
  static constexpr Index tile_size = 8;

  // What the call copies between devices, as a multiple of the square.
  static double squares_copied(const Machine& machine, Index n,
                               const std::function<void(const Matrix&)>& call) {
    Context context = make_context(machine).context;
    const Matrix a = context.allocate(n, n, Precision::Double, tile_size);
    TestMatrix(TestMatrix::Kind::Random).load_columns(0, a);
    call(a);
    context.wait();
    return static_cast<double>(context.statistics().bytes_copied) /
           static_cast<double>(n * n * sizeof(double));
  }

  static void inverts(const Matrix& a) { invert(a); }
};
RUN_ON_EACH_BACKEND(Grids);

TEST_P(Grids, ASmallMatrixKeepsToFewerDevicesUnlessTheyWereChosen) {
  const Machine chosen{.backend = GetParam(), .grid = {2, 2}};
  const Machine free{.backend = GetParam(), .grid = {2, 2}, .may_use_fewer = true};
  EXPECT_GT(squares_copied(chosen, 56, inverts), 0);
  EXPECT_EQ(squares_copied(free, 56, inverts), 0);
  EXPECT_EQ(squares_copied(free, 96, inverts), squares_copied({GetParam(), {1, 2}}, 96, inverts));
  EXPECT_EQ(squares_copied(free, 192, inverts), squares_copied(chosen, 192, inverts));
}

TEST_P(Grids, OnlyALowerTriangleTurnsTheGrid) {
  Context context =
      make_context({.backend = GetParam(), .grid = {1, 2}, .may_use_fewer = true}).context;
  const Matrix lower = context.allocate_triangle(96, Precision::Double, Uplo::Lower, tile_size);
  const Matrix full = context.allocate(96, 96, Precision::Double, tile_size);
  EXPECT_EQ(storage_of(lower).home(1, 0).space, 1);
  EXPECT_EQ(storage_of(full).home(1, 0).space, 0);

  // Each tile is written where it lies.
  laset(Uplo::Lower, 1, 2, lower);
  laset(1, 2, full);
  context.wait();
  EXPECT_EQ(context.statistics().bytes_copied, 0);
}

TEST_P(Grids, AMatrixThatDoesNotFitFewerDevicesTakesAll) {
  Context context =
      make_context(
          {.backend = GetParam(), .grid = {2, 2}, .device_memory = 16'000, .may_use_fewer = true})
          .context;
  const Matrix a = context.allocate(56, 56, Precision::Double, tile_size);
  const TestMatrix source(TestMatrix::Kind::Random);
  source.load_columns(0, a);
  invert(a);
  EXPECT_EQ(context.statistics().host_bytes_copied, 0);
  EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
}

TEST(UsefulGpus, GrowWithTheOrderAndTheLinksSpeed) {
  for (const Links links : {Links::Fast, Links::Slow}) {
    EXPECT_EQ(most_useful_devices(links, 0), 1);
    EXPECT_EQ(most_useful_devices(links, 4096), 1);
    EXPECT_GE(most_useful_devices(links, 131072), 8);
  }
  EXPECT_LT(most_useful_devices(Links::Slow, 16384), most_useful_devices(Links::Fast, 16384));
}

// Were half of the trailing matrix to travel at each of the 32 steps, that would be 5 squares more.
TEST_P(Grids, TheTrailingMatrixStaysWhereItIs) {
  const auto qr = [](const Matrix& a) {
    geqrf(a, a.context().allocate(a.rows(), 1, a.precision(), a.tile_size()));
  };
  EXPECT_LT(squares_copied({GetParam(), {2, 2}}, 32 * tile_size, qr), 5);
}

TEST_P(Grids, StagingCopiesTheSameTilesAndNoneAsTheHosts) {
  const Machine staged{.backend = GetParam(), .grid = {2, 2}, .route = CopyRoute::Staged};
  const auto counts_no_host = [](const Matrix& a) {
    invert(a);
    EXPECT_EQ(a.context().statistics().host_bytes_copied, 0);
  };
  EXPECT_EQ(squares_copied(staged, 96, counts_no_host),
            squares_copied({GetParam(), {2, 2}}, 96, inverts));
}

// Tiles of several staging buffers, in a user's array on another device than their owner.
TEST_P(Grids, LargeTrianglesCrossWithoutTouchingTheOtherHalf) {
  for (const CopyRoute route : {CopyRoute::Peer, CopyRoute::Staged}) {
    GuardedContext machine = make_context({.backend = GetParam(), .grid = {1, 2}, .route = route});
    Random random;
    const Case c{random, machine, Precision::ComplexDouble, Uplo::Upper, Residence::DeviceArray,
                 1500,   3000};
    const Placed placed(c, Dense(c.n, c.n), c.uplo);
    laset(c.uplo, 2, 3, placed.matrix());
    const Dense found = placed.result();
    Index wrong = 0;
    for_each_index(c.n, c.n, Part::Upper,
                   [&](Index i, Index j) { wrong += found(i, j) == (i == j ? 3.0 : 2.0) ? 0 : 1; });
    EXPECT_EQ(wrong, 0);
  }
}

#ifdef TILESOLVE_HAVE_CUDA
TEST(CurrentGpu, LeavesAFreshThreadWithoutAContext_cuda) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  std::thread([] {
    {
      const gpu::CurrentGpu current(static_cast<int>(visible_gpus().size()) - 1);
      EXPECT_NE(gpu::CurrentGpu::context(), nullptr);
    }
    EXPECT_EQ(gpu::CurrentGpu::context(), nullptr);
    cudaSetDevice(0);
    auto* const own = gpu::CurrentGpu::context();
    { const gpu::CurrentGpu current(static_cast<int>(visible_gpus().size()) - 1); }
    EXPECT_EQ(gpu::CurrentGpu::context(), own);
  }).join();
}
#endif

}  // namespace
}  // namespace tilesolve::testing
