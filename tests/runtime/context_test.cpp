#include <gmock/gmock.h>
#include <malloc.h>

#include <thread>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include "bench/cusolver.hpp"
#endif

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Arguments : public OnEachBackend {};
RUN_ON_EACH_BACKEND(Arguments);

template <class Error = InvalidArgument>
void expect_error(const std::function<void()>& call, const char* cause) {
  EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(cause)));
}

TEST(ContextOptions, ThatContradictEachOtherAreRefused) {
  expect_error([] { Context({.grid = Grid{0, 2}}); }, "from 1 to 64");
  expect_error([] { Context({.grid = Grid{1 << 16, 1 << 16}}); }, "from 1 to 64");
  expect_error([] { Context({.devices = {0}, .grid = Grid{2, 2}}); }, "needs 4 devices");
  expect_error([] { Context({.backend = Backend::Cpu, .devices = {0}}); }, "name GPUs");
}

TEST_P(Arguments, APrecisionMayBeKnownOnlyAtRunTime) {
  Context context({GetParam()});
  std::vector<float> array{1, 2, 3, 4};
  void* data = array.data();
  EXPECT_EQ(download(context.wrap(data, Precision::Single, 2, 2, 2))(1, 0), Value(2));
  EXPECT_EQ(download(context.wrap_row_major(data, Precision::Single, 2, 2, 2))(1, 0), Value(3));
  EXPECT_EQ(download(context.wrap(data, Precision::ComplexSingle, 2, 1, 2))(1, 0), Value(3, 4));
}

TEST_P(Arguments, RunToEndThrowsTheFirstErrorAndLeavesNone) {
  Context context({GetParam()});
  const Matrix a = context.allocate(3, 3, Precision::Double);
  const auto start_to_fail = [&] {
    laset(0, -1, a);
    potrf(Uplo::Lower, a);
  };
  expect_error<NotPositiveDefinite>([&] { context.run_to_end(start_to_fail); }, "row 1");
  const auto fail_twice = [&] {
    start_to_fail();
    mirror(Uplo::Lower, a, Op::NoTrans);
  };
  expect_error([&] { context.run_to_end(fail_twice); }, "mirror takes");
  EXPECT_NO_THROW(context.wait());
}

TEST_P(Arguments, BadShapesAreRefused) {
  Context context({GetParam()});
  std::vector<double> array(16);
  const Precision d = Precision::Double;
  expect_error([&] { return context.allocate(-1, 2, d); }, "-1 x 2");
  expect_error([&] { return context.allocate(2, 2, d, -3); }, "tile size");
  expect_error([&] { return context.allocate(100000, 100000, d, 1); }, "at least 196");
  expect_error([&] { return context.wrap(array.data(), 4, 4, 3); }, "leading dimension");
  expect_error([&] { return context.wrap_row_major(array.data(), 2, 4, 3); }, "leading dimension");
  expect_error([&] { return context.wrap<double>(nullptr, 4, 4, 4); }, "null");
  expect_error([&] { return context.wrap(array.data(), Precision{4}, 2, 2, 2); }, "no precision 4");
  for (const Index n : {Index{20'000'000}, Index{1} << 40, std::numeric_limits<Index>::max()}) {
    expect_error<OutOfMemory>([&] { return context.allocate_triangle(n, d); }, "needs");
  }

  const Matrix square = context.allocate(4, 4, d, 2);
  const Matrix wide = context.allocate(3, 4, d, 2);
  const Matrix lower = context.allocate_triangle(4, d, Uplo::Lower, 2);
  expect_error([&] { potrf(Uplo::Lower, wide); }, "not square");
  expect_error([&] { potrf(Uplo::Upper, lower); }, "only the lower");
  expect_error([&] { potrs(Uplo::Lower, lower, wide); }, "4 and 3");
  expect_error([&] { potrs(Uplo::Lower, square, square); }, "also be an input");
  expect_error([&] { potrs(Uplo::Lower, square, lower); }, "whole matrix");
  expect_error([&] { potrs(Uplo::Lower, lower, context.allocate(4, 1, d, 3)); }, "tile sizes");
  expect_error([&] { potrs(Uplo::Lower, lower, context.allocate(4, 1, Precision::Single, 2)); },
               "precisions");
  expect_error([&] { potrs(Uplo::Lower, lower, Context({GetParam()}).allocate(4, 1, d, 2)); },
               "contexts");
  expect_error(
      [&] { trsm(Side::Right, Uplo::Lower, Op::NoTrans, Diag::Unit, Value(0, 1), lower, wide); },
      "complex");
  expect_error([&] { posv(Uplo::Lower, lower, wide); }, "4 and 3");
  expect_error([&] { solve_mixed(lower, wide); }, "4 and 3");
  expect_error([&] { lacpy(square, wide); }, "4 x 4 and 3 x 4");
  expect_error([&] { laset(0, 1, lower); }, "whole matrix");
  expect_error([&] { mirror(Uplo::Lower, lower); }, "whole matrix");
  const Matrix complex = context.allocate(4, 4, Precision::ComplexDouble, 2);
  expect_error([&] { herk(Uplo::Lower, Op::Trans, 1, complex, 0, complex); }, "herk takes");
  expect_error([&] { square.read(2, 2, 3, 1, array.data(), 3); }, "outside");
  expect_error([&] { square.read(0, 0, 1, 1, std::vector<float>(1).data(), 1); }, "precision");
}

TEST_P(Arguments, AWrappedArrayTakesItsPartnersTileSize) {
  Context context({GetParam()});
  const Index n = 50;
  const Matrix a = context.allocate_triangle(n, Precision::Double, Uplo::Lower, 7);
  TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, a);
  std::vector<double> b(n, 1);  // the first column of min(i, j)
  cholesky(a).solve(context.wrap(b.data(), n, 1, n));
  for (Index i = 0; i < n; ++i) EXPECT_NEAR(b[i], i == 0 ? 1 : 0, 1e-13);
}

TEST_P(Arguments, DefaultTileSizesGoTogether) {
  Context context({GetParam()});
  Random random(1);
  const Dense a = random_positive_definite(random, 20, Precision::Double);
  const Matrix factor = context.allocate_triangle(a.rows, Precision::Double);
  upload(a, factor);
  potrf(Uplo::Lower, factor);
  for (const Index cols : {21, 100'000}) {
    const Dense x = random_matrix(random, a.rows, cols, Precision::Double);
    const Matrix b = context.allocate(a.rows, cols, Precision::Double);
    upload(blas_product(Op::NoTrans, a, Op::NoTrans, x, 1, 0, x), b);
    potrs(Uplo::Lower, factor, b);
    EXPECT_TRUE(agree(download(b), x, Part::Full, Precision::Double));
  }
}

static_assert(std::movable<Cholesky> && !std::copy_constructible<Cholesky>);

#ifdef TILESOLVE_HAVE_CUDA
TEST(GpuArray, IsReadAfterTheDefaultStreamsWork) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  int gpus = 0;
  cudaGetDeviceCount(&gpus);
  Context context({.devices = {gpus - 1, 0}});
  const Index n = 256;
  const auto array = bench::device_memory(n * n * sizeof(double));
  const Matrix a = context.wrap(static_cast<double*>(array.get()), n, n, n, 32);
  TestMatrix(TestMatrix::Kind::Min).load_columns(0, a);
  EXPECT_EQ(norm(Norm::Max, a), n);

  const auto dawdle = [](void* /*nothing*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  };
  cudaLaunchHostFunc(cudaStreamLegacy, dawdle, nullptr);
  cudaMemsetAsync(array.get(), 0, n * n * sizeof(double), cudaStreamLegacy);
  EXPECT_EQ(norm(Norm::Max, a), 0);
}

// A new handle or stream would show, since each takes memory on the GPU and on the host.
TEST(GpuContext, TakesNothingMoreInAThousandCalls) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  const Matrix a = Context({.devices = {0}}).allocate_triangle(64, Precision::Double);
  const auto bytes_after = [&](int calls) {
    for (int call = 0; call < calls; ++call) {
      TestMatrix(TestMatrix::Kind::Hilbert).load(Uplo::Lower, a);
      invert(a);
    }
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return std::pair(total - free, mallinfo2().uordblks);
  };
  const auto [gpu_first, host_first] = bytes_after(1);
  const auto [gpu_last, host_last] = bytes_after(1000);
  EXPECT_EQ(gpu_last, gpu_first);
  EXPECT_LT(host_last, host_first + (64 << 10));
}
#endif

TEST_P(Arguments, AMatrixOutlivesItsContextAndFinishesItsWork) {
  std::vector<double> a{4, 2, -1, 5};
  std::optional<Matrix> matrix = Context({GetParam()}).wrap(a.data(), 2, 2, 2, 1);
  potrf(Uplo::Lower, *matrix);
  matrix.reset();
  EXPECT_THAT(a, ::testing::Pointwise(::testing::DoubleEq(), {2, 1, -1, 2}));
}

TEST_P(Arguments, TwoThreadsCanUseTwoContexts) {
  const TestMatrix source(TestMatrix::Kind::Random);
  const auto work = [&source, backend = GetParam()] {
    const Matrix a = Context({backend}).allocate_triangle(300, Precision::Double, Uplo::Lower, 64);
    source.load(Uplo::Lower, a);
    invert(a);
    EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
  };
  const std::jthread other(work);
  work();
}

}  // namespace
}  // namespace tilesolve::testing
