#include <gmock/gmock.h>

#include <regex>

#include "tests/support/cases.hpp"
#include "tiles/core/grid.hpp"

namespace tilesolve::testing {
namespace {

using namespace detail;

class Placing : public OnEachBackend {
 protected:
  static constexpr Index tile_size = 16;
  static constexpr std::size_t tile_bytes = tile_size * tile_size * sizeof(double);

  // Inverts and checks a generated matrix.
  static Statistics statistics_of_inverting(const Machine& machine, Index tiles) {
    Context context = make_context(machine).context;
    const TestMatrix source(TestMatrix::Kind::Random);
    const Matrix a =
        context.allocate_triangle(tiles * tile_size, Precision::Double, Uplo::Lower, tile_size);
    source.load(Uplo::Lower, a);
    const Statistics before = context.statistics();
    invert(a);
    Statistics after = context.statistics();
    after.bytes_copied -= before.bytes_copied;
    after.host_bytes_copied -= before.host_bytes_copied;
    EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
    source.load(Uplo::Lower, a);
    potrf(Uplo::Lower, a);
    EXPECT_TRUE(ratio_passes(solve_ratio(source, Uplo::Lower, a)));
    after.peak_device_bytes = context.statistics().peak_device_bytes;
    return after;
  }

  static std::size_t triangle_bytes(Index tiles) {
    const Index n = tiles * tile_size;
    return n * (n + 1) / 2 * sizeof(double);
  }
};
RUN_ON_EACH_BACKEND(Placing);

// The upper triangle must still hold the -7 that it began with.
Index wrong_entries_in_inverse_of_min(const std::vector<double>& array, Index n) {
  Index wrong = 0;
  for_each_index(n, n, Part::Full, [&](Index i, Index j) {
    const double expected = i < j ? -7 : i == j ? (i + 1 < n ? 2 : 1) : i == j + 1 ? -1 : 0;
    if (!(std::abs(array[i + j * n] - expected) < 1e-10)) ++wrong;
  });
  return wrong;
}

TEST(Grid, IsTheSquarestAndCyclic) {
  for (const auto& [devices, rows] : {std::pair{1, 1}, {2, 1}, {4, 2}, {7, 1}, {8, 2}, {12, 3}}) {
    EXPECT_EQ(squarest_grid(devices).rows, rows);
    EXPECT_EQ(device_count(squarest_grid(devices)), devices);
  }
  EXPECT_EQ(owner_of({2, 4}, 5, 6), 6);
}

TEST(Guard, RefusesAJobOnAnotherDevicesMemory) {
  const auto [context, executor] = make_context({.grid = {1, 2}});
  const View tile{.data = executor->allocate(1, 8), .rows = 1, .cols = 1, .space = 1};
  Job job{.call = {{Kernel::generate}, {tile}, 1}, .device = 0};
  EXPECT_THROW(executor->submit(job), std::logic_error);
  job.call.operands[0].space = 0;
  EXPECT_THROW(executor->submit(job), std::logic_error);
  executor->release(1, tile.data);
}

TEST_P(Placing, OneDeviceStoresTheTriangleAndCopiesNothing) {
  const Statistics statistics = statistics_of_inverting({GetParam()}, 32);
  EXPECT_EQ(statistics.bytes_copied + statistics.host_bytes_copied, 0);
  EXPECT_LT(statistics.peak_device_bytes, triangle_bytes(32) * 5 / 4);
}

TEST_P(Placing, NoDeviceOfEightHoldsOverThirtyPercent) {
  for (const Index tiles : {32, 45}) {
    const Statistics statistics = statistics_of_inverting({GetParam(), {2, 4}}, tiles);
    EXPECT_LE(statistics.peak_device_bytes, triangle_bytes(tiles) * 3 / 10);
    // Each stage sends a tile along one grid row and one grid column, and no further.
    EXPECT_GT(statistics.bytes_copied, triangle_bytes(tiles));
    EXPECT_LT(statistics.bytes_copied, triangle_bytes(tiles) * 3 * 5);
  }
}

TEST_P(Placing, StreamingKeepsToTheBudgetWithLittleTraffic) {
  const Index tiles = 32;
  const std::size_t budget = triangle_bytes(tiles) * 45 / 100;
  const Statistics statistics = statistics_of_inverting({GetParam(), {}, budget}, tiles);
  EXPECT_LE(statistics.peak_device_bytes, budget);
  // Step by step, with nothing kept, the triangle would go in and out once for each tile row.
  EXPECT_GT(statistics.host_bytes_copied, 2 * triangle_bytes(tiles));
  EXPECT_LT(statistics.host_bytes_copied, 2 * triangle_bytes(tiles) * tiles / 5);
}

TEST_P(Placing, ABudgetTooSmallIsRefusedWithOneThatWorks) {
  std::size_t needed = 0;
  try {
    statistics_of_inverting({GetParam(), {}, tile_bytes}, 6);
  } catch (const OutOfMemory& error) {
    std::cmatch match;
    ASSERT_TRUE(std::regex_search(error.what(), match, std::regex(R"(needs (\d+) bytes)")));
    needed = std::stoul(match[1]);
  }
  ASSERT_EQ(needed, 3 * tile_bytes);
  for (const Grid grid : {Grid{1, 1}, {2, 2}}) {
    EXPECT_LE(statistics_of_inverting({GetParam(), grid, needed}, 6).peak_device_bytes, needed);
  }
}

TEST_P(Placing, AThinMatrixLeavesRoomForASquareOne) {
  Context context = make_context({GetParam(), {}, 4 * tile_bytes}).context;
  const Index n = 8 * tile_size;
  const Matrix thin = context.allocate(n, tile_size / 4, Precision::Double, tile_size);
  const Matrix a = context.allocate_triangle(n, Precision::Double, Uplo::Lower, tile_size);
  TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, a);
  TestMatrix(TestMatrix::Kind::Min).load_columns(0, thin);
  cholesky(a).solve(thin);
  EXPECT_NEAR(norm(Norm::One, thin), 1, 1e-10);
}

TEST_P(Placing, AHostArrayThatFitsGoesInAndOutOnce) {
  GuardedContext machine = make_context({.backend = GetParam(), .like_a_gpu = true});
  Random random(1);
  const Index tiles = 19;
  const Case c{random,    machine,          Precision::Double, Uplo::Upper, Residence::HostArray,
               tile_size, tiles * tile_size};
  const Dense a = c.positive_definite();
  const Placed placed(c, a, c.uplo);
  invert(placed.matrix(), c.uplo);
  EXPECT_TRUE(agree(placed.result(), lapack_inverse(c.uplo, a), Part::Upper, c.precision));
  EXPECT_EQ(machine.context.statistics().host_bytes_copied, tiles * (tiles + 1) * tile_bytes);
}

TEST_P(Placing, AMisalignedDeviceArrayGetsADeviceCopy) {
  auto [context, executor] = make_context({.backend = GetParam(), .like_a_gpu = true});
  const Index n = 4099;
  std::byte* array = executor->allocate(0, n * n * sizeof(double));
  {
    const Matrix a = context.wrap(reinterpret_cast<double*>(array), n, n, n, 1024);
    std::vector<double> values(n * n, -7);
    a.write(0, 0, n, n, values.data(), n);
    std::vector<double> b(n, 1);  // the first column of min(i, j)
    const Matrix x = context.wrap(b.data(), n, 1, n, 1024);

    TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, a);
    potrf(Uplo::Lower, a);
    potrs(Uplo::Lower, a, x);
    potri(Uplo::Lower, a);
    a.read(0, 0, n, n, values.data(), n);
    EXPECT_EQ(wrong_entries_in_inverse_of_min(values, n), 0);
    EXPECT_NEAR(b[0], 1, 1e-10);
    EXPECT_NEAR(norm(Norm::One, x), 1, 1e-10);
    EXPECT_GT(context.statistics().peak_device_bytes, n * n * sizeof(double) / 2);
  }
  executor->release(0, array);
}

TEST_P(Placing, TilesLargerThanAStagingBufferGoInPieces) {
  Context context = make_context({.backend = GetParam(), .like_a_gpu = true}).context;
  const Index n = 2100;
  std::vector<double> array(n * n, -7);
  TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, context.wrap(array.data(), n, n, n, n));
  invert(context.wrap(array.data(), n, n, n, n));
  EXPECT_EQ(wrong_entries_in_inverse_of_min(array, n), 0);
}

// The same kernels run on the same tiles in the same order, so any difference is a race.
TEST_P(Placing, FiftyRepeatsGiveTheSameBits) {
  const Index size = GetParam() == Backend::Cuda ? 192 : 24;
  const std::size_t budget = 12 * size * size * sizeof(double);
  for (const Machine& machine :
       {Machine{GetParam()}, Machine{GetParam(), {2, 4}}, Machine{GetParam(), {1, 2}, budget}}) {
    // Without the guard, whose extra jobs could hide a race.
    std::vector<int> gpus(GetParam() == Backend::Cuda ? device_count(machine.grid) : 0);
    for (std::size_t device = 1; device < gpus.size() && !missing_gpus(2); device += 2)
      gpus[device] = 1;
    Context context({machine.backend, gpus, machine.grid, machine.device_memory});
    const TestMatrix source(TestMatrix::Kind::Kernel, 1e-3);
    const Index n = 9 * size + 5;
    std::vector<double> array(n * n);
    const Matrix a = machine.grid.rows == 1
                         ? context.wrap(array.data(), n, n, n, size)
                         : context.allocate_triangle(n, Precision::Double, Uplo::Lower, size);
    std::vector<double> first;
    std::vector<double> values(n * n);
    for (int repeat = 0; repeat < 50; ++repeat) {
      source.load(Uplo::Lower, a);
      invert(a);
      a.read(0, 0, n, n, values.data(), n);
      if (repeat == 0) first = values;
      ASSERT_TRUE(values == first) << machine << ", repeat " << repeat;
    }
    EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
  }
}

TEST_P(Placing, RepeatedCallsTakeNoMoreMemory) {
  auto [context, executor] = make_context({.backend = GetParam(), .like_a_gpu = true});
  const Index n = 64;
  std::vector<double> array(n * n);
  const Matrix a = context.wrap(array.data(), n, n, n);
  std::size_t settled = 0;
  for (int call = 0; call < 100; ++call) {
    TestMatrix(TestMatrix::Kind::Hilbert).load(Uplo::Lower, a);
    invert(a);
    if (call == 10) settled = executor->live_allocations();
  }
  EXPECT_EQ(executor->live_allocations(), settled);
}

}  // namespace
}  // namespace tilesolve::testing
