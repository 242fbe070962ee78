#include <gmock/gmock.h>

#include <memory>
#include <vector>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

// Executor::run: calls on the caller's stream and in the caller's memory, with no graph.

namespace tilesolve::testing {
namespace {

using namespace detail;

class DirectCall : public OnEachBackend {
 protected:
  static constexpr Index n = 300;

  void SetUp() override {
    OnEachBackend::SetUp();
    if (IsSkipped()) return;
    machine_ = make_context({GetParam()});
#ifdef TILESOLVE_HAVE_CUDA
    if (GetParam() != Backend::Cuda) return;
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    stream_ = std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
#endif
  }

  std::byte* allocate(Space space, std::size_t bytes) {
    Executor* executor = machine_->executor;
    const auto release = [=](std::byte* memory) { executor->release(space, memory); };
    return memory_.emplace_back(executor->allocate(space, bytes), release).get();
  }

  // Returns the inverse's lower triangle.
  Dense inverse_of(const Dense& a, Precision precision, std::span<std::byte> workspace) {
    View view{.ld = n, .rows = n, .cols = n, .type = to_element_type(precision)};
    view.data = allocate(0, view.bytes());
    const Matrix matrix = machine_->context.wrap(view.data, precision, n, n, n);
    upload(a, matrix);
    report_ = new (allocate(pinned_host, sizeof(Report))) Report;
    const Index jobs = machine_->context.statistics().tasks;
    for (const Kernel kernel : {Kernel::potrf, Kernel::trtri, Kernel::lauum}) {
      machine_->executor->run(
          {{.kernel = kernel, .part = Part::Lower, .report = report_}, {view}, 1},
          {.stream = stream_.get(), .workspace = workspace});
    }
    EXPECT_EQ(machine_->context.statistics().tasks, jobs);
#ifdef TILESOLVE_HAVE_CUDA
    if (stream_) {
      EXPECT_EQ(cudaStreamSynchronize(static_cast<cudaStream_t>(stream_.get())), cudaSuccess);
    }
#endif
    return download(matrix);
  }

  std::shared_ptr<void> stream_;
  std::optional<GuardedContext> machine_;
  std::vector<std::shared_ptr<std::byte>> memory_;
  Report* report_ = nullptr;
  Random random_;
};
RUN_ON_EACH_BACKEND(DirectCall);

TEST_P(DirectCall, InvertsWithTheCallersWorkspaceOrItsOwn) {
  constexpr std::size_t bytes = 16 << 20;
  const std::span<std::byte> given(allocate(0, bytes), bytes);
  for (const Precision precision : all_precisions) {
    for (const std::span<std::byte> workspace : {given, {}}) {
      const Dense a = random_positive_definite(random_, n, precision);
      EXPECT_TRUE(agree(inverse_of(a, precision, workspace), lapack_inverse(Uplo::Lower, a),
                        Part::Lower, precision));
      EXPECT_EQ(report_->first_bad_row, Report::none);
    }
  }
}

TEST_P(DirectCall, ReportsABadPivotInTheCallersMemory) {
  Dense a = random_positive_definite(random_, n, Precision::Double);
  a(200, 200) = -1;
  inverse_of(a, Precision::Double, {});
  EXPECT_EQ(report_->first_bad_row, 200);
}

TEST_P(DirectCall, SaysThatAWorkspaceIsTooSmall) {
  if (GetParam() == Backend::Cpu) GTEST_SKIP() << "the host's kernels need no workspace";
  const Dense a = random_positive_definite(random_, n, Precision::Double);
  const std::span<std::byte> workspace(allocate(0, 512), 512);
  EXPECT_THAT(
      [&] { inverse_of(a, Precision::Double, workspace); },
      ::testing::ThrowsMessage<OutOfMemory>(::testing::HasSubstr("workspace has 512 bytes")));
}

}  // namespace
}  // namespace tilesolve::testing
