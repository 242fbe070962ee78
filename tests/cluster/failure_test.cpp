#include <sys/resource.h>

#include <fstream>

#include "tests/cluster/job.hpp"

namespace tilesolve::testing {
namespace {

void expect_usable(Context& context) {
  const Matrix a = context.allocate_triangle(9, Precision::Double, Uplo::Lower, 2);
  laset(Uplo::Lower, 0, 4, a);
  EXPECT_DOUBLE_EQ(invert(a).trace_of_inverse, 9.0 / 4);
}

TEST(ClusterFailure, EveryRankLearnsOfABadPivotOnTheLast) {
  for (Context& context : every_grid()) {
    // The last rank owns the diagonal tile that is last in both its row and column of the grid.
    const Index tile = 11;
    EXPECT_EQ(tile % context.grid().rows * context.grid().cols + tile % context.grid().cols,
              rank_count() - 1);
    Random random;
    Dense values = random_positive_definite(random, 38, Precision::Double);
    values(3 * tile + 1, 3 * tile + 1) = -1;
    Index info = 0;
    try {
      invert(holding(context, values, Precision::Double, 3, Uplo::Lower));
    } catch (const NotPositiveDefinite& error) {
      info = error.info();
    }
    EXPECT_EQ(info, 3 * tile + 2);
    expect_usable(context);
  }
}

TEST(ClusterFailure, AnErrorOnOneRankIsThrownOnAll) {
  Context context({Backend::Starpu});
  const auto work = [&] {
    const Matrix a = context.allocate(9, 9, Precision::Double, 2);
    if (is_last_rank()) throw Singular("only here", 7);
    // The others do not give up at their first error.
    EXPECT_THROW(laset(0, 1, a), Singular);
    invert(a);
  };
  expect_error<Singular>([&] { context.together(work); }, from_last_rank() + "only here");
  expect_usable(context);
}

TEST(ClusterFailure, OneRankLacksTheMemory) {
  Context context({Backend::Starpu});
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit original{};
  getrlimit(RLIMIT_AS, &original);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (64 << 20), original.rlim_max};
  if (is_last_rank()) setrlimit(RLIMIT_AS, &tight);
  expect_error<OutOfMemory>([&] { return context.allocate(8000, 8000, Precision::Double, 500); },
                            from_last_rank() + "a matrix of 8000 x 8000 needs");
  setrlimit(RLIMIT_AS, &original);
  expect_usable(context);
}

TEST(ClusterFailure, RanksThatDisagreeAreStopped) {
  if (rank_count() == 1) GTEST_SKIP();
  Context context({Backend::Starpu});
  expect_error<InvalidArgument>(
      [&] { return context.allocate(is_last_rank() ? 8 : 9, 9, Precision::Double); },
      "different sizes");
  const Matrix a = context.allocate(9, 9, Precision::Double, 2);
  laset(0, 1, a);
  expect_error<InvalidArgument>([&] { (is_last_rank() ? lauum : potrf)(Uplo::Lower, a); },
                                "different calls");
  const Matrix b = context.allocate(9, 9, Precision::Double, 2);
  const Matrix c = context.allocate(9, 9, Precision::Double, 2);
  expect_error<InvalidArgument>(
      [&] { gemm(Op::NoTrans, Op::NoTrans, 1, a, is_last_rank() ? a : b, 0, c); },
      "different calls");
  expect_error<InvalidArgument>(
      [&] { gemm(Op::NoTrans, Op::NoTrans, is_last_rank() ? -1 : 1, a, a, 0, c); },
      "different calls");
  expect_usable(context);
}

TEST(ClusterFailure, NoRankWaitsForOneThatHasLeft) {
  Context context({Backend::Starpu});
  if (is_last_rank()) return;
  expect_error<DeviceError>([&] { expect_usable(context); },
                            from_last_rank() + "it has left the job");
}

TEST(ClusterFailure, WhatItLacksIsRefusedByName) {
  Context context({Backend::Starpu});
  const auto expect_lacks = [](const std::string& name, const auto& call) {
    expect_error<InvalidArgument>(call, "the StarPU back end has no " + name);
  };
  expect_lacks("Trace", [&] { return Trace(context); });
  expect_lacks("set_interrupt", [&] { context.set_interrupt([] { return false; }); });
  double entry = 0;
  expect_lacks("wrap", [&] { return context.wrap(&entry, 1, 1, 1); });
  expect_lacks("device_memory",
               [&] { return Context({.backend = Backend::Starpu, .device_memory = 1 << 30}); });

  const Matrix a = context.allocate(6, 6, Precision::Double, 2);
  expect_error<InvalidArgument>(
      [] {
        return cluster_context(MPI_COMM_WORLD, {5, 1});
      },
      "a 5x1 grid does not fit");
  expect_error<InvalidArgument>([&] { lacpy(a, context.allocate(6, 6, Precision::Double, 6)); },
                                "different tile sizes");
}

}  // namespace
}  // namespace tilesolve::testing
