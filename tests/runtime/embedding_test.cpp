#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include "bench/cusolver.hpp"
#endif

// Living inside a larger program: its threads, streams and signals.

namespace tilesolve::testing {
namespace {

class Embedding : public OnEachBackend {
 protected:
  // Enough work that it is still under way when a test looks.
  static Matrix large_triangle(Context& context) {
    const Index n = GetParam() == Backend::Cuda ? 40000 : 1500;
    Matrix a = context.allocate_triangle(n, Precision::Double, Uplo::Lower, n / 20);
    TestMatrix(TestMatrix::Kind::Random).load(Uplo::Lower, a);
    context.wait();
    return a;
  }
};
RUN_ON_EACH_BACKEND(Embedding);

TEST_P(Embedding, AnotherThreadSeesTheFlopsGrowToTheirTotal) {
  Context context({GetParam()});
  const Matrix a = large_triangle(context);
  const double total = std::pow(a.rows(), 3);
  std::atomic<bool> seen_under_way = false;
  {
    const std::jthread watcher([&](const std::stop_token& stop) {
      for (double last = 0; !stop.stop_requested();
           std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        const double done = context.completed_flops();
        EXPECT_GE(done, std::exchange(last, done));
        if (done > 0.05 * total && done < 0.95 * total) seen_under_way = true;
      }
    });
    invert(a);
  }
  EXPECT_TRUE(seen_under_way);
  EXPECT_NEAR(context.completed_flops() / total, 1, 1e-9);
}

TEST_P(Embedding, AnInterruptStopsACallAndTheContextLivesOn) {
  Context context({GetParam()});
  const Matrix a = large_triangle(context);
  const auto caller = std::this_thread::get_id();
  context.set_interrupt([&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return true;
  });
  EXPECT_THROW(invert(a), Interrupted);
  EXPECT_LT(context.completed_flops(), 0.9 * std::pow(a.rows(), 3));

  int polls = 0;
  context.set_interrupt([&] { return ++polls < 0; });
  const TestMatrix source(TestMatrix::Kind::Random);
  source.load(Uplo::Lower, a);
  invert(a);
  EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
  EXPECT_GT(polls, 0);
}

TEST_P(Embedding, AFailedPivotStopsABlockingCallSoon) {
  Context context({GetParam()});
  const Matrix a = large_triangle(context);
  const TestMatrix source(TestMatrix::Kind::Random);
  const Index row = a.tile_size() + 3;
  const double negative = -1000;
  for (const bool inverts : {false, true}) {
    source.load(Uplo::Lower, a);
    a.write(row, row, 1, 1, &negative, 1);
    const double before = context.completed_flops();
    try {
      inverts ? static_cast<void>(invert(a)) : static_cast<void>(cholesky(a));
      ADD_FAILURE();
    } catch (const NotPositiveDefinite& error) {
      EXPECT_EQ(error.info(), row + 1);
    }
    EXPECT_LT(context.completed_flops() - before, 0.4 * std::pow(a.rows(), 3) / 3);
  }
  source.load(Uplo::Lower, a);
  invert(a);
  EXPECT_TRUE(ratio_passes(inverse_ratio(source, Uplo::Lower, a)));
}

TEST(CpuInterrupt, OfUnawaitedWorkIsThrownBeforeAnyMoreIsDone) {
  Context context({Backend::Cpu});
  const Matrix a = context.allocate_triangle(20, Precision::Double, Uplo::Lower, 4);
  laset(Uplo::Lower, 0, 1, a);
  bool pressed = true;
  context.set_interrupt([&] { return std::exchange(pressed, false); });
  static_cast<void>(context.allocate(1, 1, Precision::Double));  // its end waits, and cannot throw
  EXPECT_THROW(invert(a), Interrupted);
  EXPECT_EQ(context.completed_flops(), 0);
  EXPECT_NO_THROW(context.wait());
}

#ifdef TILESOLVE_HAVE_CUDA
TEST(GpuInterrupt, StopsWorkThatWouldAllHaveBeenQueued) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  Context context({.devices = {0}});
  const Matrix a = context.allocate_triangle(60000, Precision::Single);
  const double total = std::pow(a.rows(), 3);
  TestMatrix(TestMatrix::Kind::Random).load(Uplo::Lower, a);
  context.set_interrupt([&] { return context.completed_flops() > 0.1 * total; });
  EXPECT_THROW(invert(a), Interrupted);
  EXPECT_LT(context.completed_flops(), 0.5 * total);
}

void dawdle_on(cudaStream_t stream) {
  cudaLaunchHostFunc(
      stream,
      [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); },
      nullptr);
}

TEST(GpuStream, TheWorkComesAfterAndBeforeTheCallers) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  const Index n = 2048;
  const std::size_t bytes = n * n * sizeof(double);
  cudaStream_t non_blocking = nullptr;
  cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking);
  for (const auto& devices : {std::vector{0}, std::vector{0, 0}}) {
    for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread, non_blocking}) {
      Context context({.devices = devices});
      context.set_stream(stream);
      const std::array memory{bench::device_memory(bytes), bench::device_memory(bytes),
                              bench::device_memory(bytes)};
      const auto wrapped = [&](int i) {
        return context.wrap(static_cast<double*>(memory.at(i).get()), n, n, n, 256);
      };
      const Matrix original = wrapped(0);
      const Matrix a = wrapped(1);
      const Matrix copy = wrapped(2);
      TestMatrix(TestMatrix::Kind::Min).load_columns(0, original);
      // The first round makes handles and workspaces, which waits for the GPU and would hide a
      // race.
      for (int round = 0; round < 2; ++round) {
        laset(0, 0, a);
        laset(0, 0, copy);
        context.wait();
        dawdle_on(stream);
        cudaMemcpyAsync(memory[1].get(), memory[0].get(), bytes, cudaMemcpyDefault, stream);
        potrf(Uplo::Lower, a);
        cudaMemcpyAsync(memory[2].get(), memory[1].get(), bytes, cudaMemcpyDefault, stream);
        cudaStreamSynchronize(stream);
        EXPECT_NEAR(norm(Norm::Max, Uplo::Lower, copy), 1, 1e-9);  // the factor is all ones
      }
    }
  }
  cudaStreamDestroy(non_blocking);
}

TEST(GpuDevice, TheCallersIsLeftCurrent) {
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
  const int last = static_cast<int>(visible_gpus().size()) - 1;
  cudaSetDevice(last);
  {
    const Matrix a = Context({.devices = {0}}).allocate_triangle(100, Precision::Double);
    laset(Uplo::Lower, 0, 4, a);
    EXPECT_EQ(invert(a).trace_of_inverse, 25);
  }
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, last);
  cudaSetDevice(0);
}
#endif

}  // namespace
}  // namespace tilesolve::testing
