#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "tests/bindings/c_api.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tilesolve::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::Pointwise;

using Values = std::vector<double>;

auto is_near(const Values& expected) { return Pointwise(DoubleNear(1e-14), expected); }

class CApiBatch : public CApi {
 protected:
  // Of 2 x 2 matrices by rows, which all have the right-hand side (6, 7).
  tilesolve_batch batch_of(int routine, const Values& matrices, int columns = 2) {
    const auto count = static_cast<int64_t>(matrices.size() / 4);
    result.assign(count * 2 * columns, 0);
    return {.routine = routine,
            .precision = TILESOLVE_DOUBLE,
            .layout = TILESOLVE_ROW_MAJOR,
            .uplo = lower,
            .count = count,
            .n = 2,
            .nrhs = 1,
            .a = matrices.data(),
            .lda = 2,
            .stride_a = 4,
            .b = side.data(),
            .ldb = 1,
            .stride_b = 0,
            .result = result.data(),
            .ld_result = columns,
            .stride_result = int64_t{2} * columns,
            .symmetry_tolerance = 0};
  }
  Values result_of(int routine, const Values& matrices, int columns = 2) {
    const tilesolve_batch batch = batch_of(routine, matrices, columns);
    EXPECT_EQ(tilesolve_run_batch(context, &batch, nullptr, nullptr), 0) << tilesolve_last_error();
    return result;
  }

  Values side{6, 7};
  Values result;
};

TEST_F(CApiBatch, EachRoutineGivesItsOwnResult) {
  const Values a{4, 2, 2, 5};
  const Values factor{2, 0, 1, 2};
  const Values inverse{5 / 16.0, -2 / 16.0, -2 / 16.0, 4 / 16.0};
  const double root = std::sqrt(5);
  EXPECT_THAT(result_of(TILESOLVE_CHOLESKY, a), is_near(factor));
  EXPECT_THAT(result_of(TILESOLVE_INVERSE, a), is_near(inverse));
  EXPECT_THAT(result_of(TILESOLVE_FACTOR_OF_INVERSE, a),
              is_near({root / 4, 0, -0.5 / root, 1 / root}));
  EXPECT_THAT(result_of(TILESOLVE_SOLVE, a, 1), is_near({1, 1}));
  EXPECT_THAT(result_of(TILESOLVE_INVERSE_FROM_FACTOR, factor), is_near(inverse));
  EXPECT_THAT(result_of(TILESOLVE_SOLVE_WITH_FACTOR, factor, 1), is_near({1, 1}));

  const Values general{0, 2, 1, 1};
  EXPECT_THAT(result_of(TILESOLVE_GENERAL_INVERSE, general), is_near({-0.5, 1, 0.5, 0}));
  EXPECT_THAT(result_of(TILESOLVE_GENERAL_SOLVE, general, 1), is_near({4, 3}));
  EXPECT_THAT(result_of(TILESOLVE_LOG_DETERMINANT, general, 1), is_near({-1, std::log(2)}));
}

TEST_F(CApiBatch, TheStatusIsTheFirstFailures) {
  const Values a{4, 0, 0, 4, /**/ 1, 2, 2, 1, /**/ 1, 0.5, 0, 1};
  tilesolve_batch batch = batch_of(TILESOLVE_INVERSE, a);
  batch.symmetry_tolerance = 1e-8;
  std::array<int32_t, 3> info{};
  EXPECT_EQ(tilesolve_run_batch(context, &batch, info.data(), nullptr),
            TILESOLVE_NOT_POSITIVE_DEFINITE);
  EXPECT_THAT(tilesolve_last_error(), HasSubstr("matrix 1: "));
  EXPECT_EQ(tilesolve_last_info(), 2);
  EXPECT_THAT(info, ElementsAre(0, 2, -1));
  EXPECT_THAT(Values(result.begin(), result.begin() + 4), is_near({0.25, 0, 0, 0.25}));
  EXPECT_THAT(Values(result.begin() + 4, result.end()), Each(IsNan()));

  const Values singular{1, 1, 1, 1};
  batch = batch_of(TILESOLVE_GENERAL_INVERSE, singular);
  EXPECT_EQ(tilesolve_run_batch(context, &batch, nullptr, nullptr), TILESOLVE_SINGULAR);
}

TEST_F(CApiBatch, JittersAndWarningsAreForEachMatrix) {
  const Values a{4, 0, 0, 4, /**/ 1, 1, 1, 1 + 0x1p-51};
  const tilesolve_batch batch = batch_of(TILESOLVE_CHOLESKY, a);
  std::string heard;
  const auto listen = [](int /*warning*/, int64_t /*column*/, const char* message, void* data) {
    *static_cast<std::string*>(data) += message;
  };
  ASSERT_EQ(tilesolve_set_warning_handler(context, listen, &heard), 0);
  EXPECT_EQ(tilesolve_run_batch(context, &batch, nullptr, nullptr), 0);
  EXPECT_THAT(heard, ::testing::StartsWith("matrix 1: "));

  Values jitters(2);
  ASSERT_EQ(tilesolve_set_jitter(context, 5), 0);
  EXPECT_EQ(tilesolve_run_batch(context, &batch, nullptr, jitters.data()), 0);
  EXPECT_THAT(jitters, ElementsAre(5, 5));
  EXPECT_EQ(result[0], 3);
  ASSERT_EQ(tilesolve_set_automatic_jitter(context), 0);
  EXPECT_EQ(tilesolve_run_batch(context, &batch, nullptr, jitters.data()), 0);
  EXPECT_THAT(jitters, is_near({0, 1e-10}));

  std::array<int32_t, 2> info{};
  expect_refusal(tilesolve_enqueue_batch(context, &batch, nullptr, info.data(), nullptr, 0),
                 "an automatic jitter");
}

TEST_F(CApiBatch, BadArgumentsAreNamed) {
  const Values a{4, 0, 0, 4};
  tilesolve_batch batch = batch_of(TILESOLVE_INVERSE, a);
  expect_refusal(tilesolve_run_batch(nullptr, &batch, nullptr, nullptr), "context is null");
  expect_refusal(tilesolve_run_batch(context, nullptr, nullptr, nullptr), "batch is null");
  expect_refusal(tilesolve_batch_workspace(context, &batch, nullptr), "bytes is null");
  expect_refusal(tilesolve_enqueue_batch(context, &batch, nullptr, nullptr, nullptr, 0), "info");
  batch.routine = lower;
  expect_refusal(tilesolve_run_batch(context, &batch, nullptr, nullptr), "tilesolve_routine");
}

#ifdef TILESOLVE_HAVE_CUDA
TEST_F(CApiBatch, AGraphReplaysItOnNewData) {
  if (backend_under_test() != TILESOLVE_CUDA) GTEST_SKIP() << "this needs a GPU";
  Padded<double> a(n, n, 'A', [](int i, int j) { return Known<double>::rhs(i, j) / (j + 1.0); });
  const std::size_t bytes = a.values.size() * sizeof(double);
  void* array = nullptr;
  void* info = nullptr;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
  ASSERT_EQ(cudaMalloc(&array, bytes), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&info, sizeof(int32_t)), cudaSuccess);
  tilesolve_batch batch = batch_of(TILESOLVE_INVERSE, Values(4));
  batch.a = batch.result = array;
  batch.n = n;
  batch.lda = batch.ld_result = a.ld;
  ASSERT_EQ(tilesolve_batch_workspace(context, &batch, &workspace_bytes), 0);
  ASSERT_EQ(cudaMalloc(&workspace, workspace_bytes), cudaSuccess);

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  const auto enqueue = [&](int64_t size) {
    return tilesolve_enqueue_batch(context, &batch, stream, static_cast<int32_t*>(info), workspace,
                                   size);
  };
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  expect_refusal(enqueue(workspace_bytes - 1), "the workspace has");
  EXPECT_EQ(enqueue(workspace_bytes), 0) << tilesolve_last_error();
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);
  const auto info_after_replay = [&] {
    int32_t found = 99;
    cudaGraphLaunch(replay, stream);
    cudaMemcpy(&found, info, sizeof found, cudaMemcpyDeviceToHost);
    return found;
  };

  cudaMemset(array, 0, bytes);
  EXPECT_EQ(info_after_replay(), 1);
  cudaMemcpy(array, a.data(), bytes, cudaMemcpyHostToDevice);
  EXPECT_EQ(info_after_replay(), 0);
  cudaMemcpy(a.data(), array, bytes, cudaMemcpyDeviceToHost);
  EXPECT_TRUE(a.holds(
      [](int i, int j) { return Known<double>{n}.inverse(std::max(i, j), std::min(i, j)); }));

  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  for (void* memory : {array, info, workspace}) cudaFree(memory);
}
#endif

}  // namespace
}  // namespace tilesolve::testing
