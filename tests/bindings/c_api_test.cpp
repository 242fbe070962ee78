#include "tests/bindings/c_api.hpp"

#include <cblas.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

#include "tests/bindings/failing_new.hpp"
#include "tests/bindings/known_problem.hpp"
#include "tilesolve/tilesolve.h"

#ifdef TILESOLVE_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;

template <class T>
class CApiRoutines : public CApi {};
TYPED_TEST_SUITE(CApiRoutines, ElementTypes);

TYPED_TEST(CApiRoutines, AreRightInEachLayoutAndTriangle) {
  using T = TypeParam;
  const int n = this->n;
  const Known<T> known{n};
  const auto inverse = [&](int i, int j) { return known.inverse(i, j); };
  for (const int layout : {TILESOLVE_COLUMN_MAJOR, TILESOLVE_ROW_MAJOR}) {
    for (const int uplo : {TILESOLVE_LOWER, TILESOLVE_UPPER}) {
      SCOPED_TRACE(::testing::Message() << "layout " << layout << ", uplo " << uplo);
      const Padded<T> matrix(n, n, uplo == lower ? 'L' : 'U', known.matrix, layout != by_columns);
      const Padded<T> rhs(n, 3, 'A', known.rhs, layout != by_columns);
      Padded<T> a = matrix;
      Padded<T> b = rhs;
      double log_determinant = 0;
      const auto call = [&](auto routine, auto... arguments) {
        EXPECT_EQ(routine(this->context, precision_for<T>, layout, uplo, n, arguments...), 0)
            << tilesolve_last_error();
      };
      const auto expect_determinant = [&] {
        EXPECT_NEAR(std::exchange(log_determinant, 0), known.log_determinant(), 1e-4);
      };

      double rcond = 0;
      call(tilesolve_potrf, a.data(), a.ld, &log_determinant, &rcond);
      expect_determinant();
      EXPECT_NEAR(rcond, 1.0 / 9, 0.02);  // both norms are 3
      call(tilesolve_potrs, 3, a.data(), a.ld, b.data(), b.ld);
      EXPECT_TRUE(a.holds(known.factor));
      EXPECT_TRUE(b.holds(known.solution));
      call(tilesolve_potri, a.data(), a.ld);
      EXPECT_TRUE(a.holds(inverse));

      call(tilesolve_factor_of_inverse, a.data(), a.ld, &log_determinant);
      EXPECT_TRUE(a.holds(known.factor));
      log_determinant = -log_determinant;
      expect_determinant();

      a = matrix;
      b = rhs;
      int fell_back = -1;
      call(tilesolve_posv_mixed, 3, a.data(), a.ld, b.data(), b.ld, &fell_back);
      EXPECT_TRUE(fell_back == 1 ? a.holds(known.factor) : a.holds(known.matrix));
      EXPECT_THAT(fell_back, ::testing::AnyOf(0, 1));
      EXPECT_TRUE(b.holds(known.solution));

      a = matrix;
      b = rhs;
      call(tilesolve_posv, 3, a.data(), a.ld, b.data(), b.ld);
      EXPECT_TRUE(a.holds(known.factor));
      EXPECT_TRUE(b.holds(known.solution));

      a = matrix;
      call(tilesolve_invert, a.data(), a.ld, &log_determinant);
      EXPECT_TRUE(a.holds(inverse));
      expect_determinant();
    }
  }
}

TYPED_TEST(CApiRoutines, ExtendAFactorInPlaceAndWhitenByIt) {
  using T = TypeParam;
  const Known<T> known{this->n};
  const int k = 7;
  const int n = this->n - k;
  const auto cross_entry = [&](int i, int j) { return conj(known.matrix(n + j, i)); };
  const auto first_columns = [&](int i, int j) { return i < j ? 0 : known.factor(i, j); };
  const auto identity = [](int i, int j) { return Complex(i == j ? 1 : 0); };
  for (const int layout : {TILESOLVE_COLUMN_MAJOR, TILESOLVE_ROW_MAJOR}) {
    for (const int uplo : {TILESOLVE_LOWER, TILESOLVE_UPPER}) {
      const char part = uplo == lower ? 'L' : 'U';
      Padded<T> a(n + k, n + k, part, known.matrix, layout != by_columns);
      Padded<T> cross(n, k, 'A', cross_entry, layout != by_columns);
      Padded<T> corner(k, k, part, known.matrix, layout != by_columns);
      Padded<T> b(n + k, 3, 'A', identity, layout != by_columns);
      const auto call = [&](auto routine, auto... arguments) {
        EXPECT_EQ(routine(this->context, precision_for<T>, layout, uplo, arguments...), 0)
            << tilesolve_last_error();
      };
      double log_determinant = 0;
      call(tilesolve_potrf, n, a.data(), a.ld, nullptr, nullptr);
      call(tilesolve_extend, n, k, a.data(), a.ld, cross.data(), cross.ld, corner.data(), corner.ld,
           &log_determinant);
      EXPECT_TRUE(a.holds(known.factor));
      EXPECT_NEAR(log_determinant, known.log_determinant(), 1e-4);
      call(tilesolve_unwhiten, n + k, 3, a.data(), a.ld, b.data(), b.ld);
      EXPECT_TRUE(b.holds(first_columns));
      call(tilesolve_whiten, n + k, 3, a.data(), a.ld, b.data(), b.ld);
      EXPECT_TRUE(b.holds(identity));
    }
  }
}

TEST_F(CApi, NamesABadArgumentAndChangesNothing) {
  Padded<double> a(n, n, 'L', Known<double>::matrix);
  const Padded<double> before = a;
  const int d = TILESOLVE_DOUBLE;
  double* const data = a.data();
  expect_refusal(tilesolve_potri(nullptr, d, by_columns, lower, n, data, a.ld), "context is null");
  expect_refusal(tilesolve_potri(context, 'd', by_columns, lower, n, data, a.ld),
                 "precision is 100");
  expect_refusal(tilesolve_potri(context, d, 0, lower, n, data, a.ld), "layout is 0");
  expect_refusal(tilesolve_potri(context, d, lower, by_columns, n, data, a.ld), "uplo is 102");
  expect_refusal(tilesolve_potri(context, d, by_columns, lower, -1, data, a.ld), "-1 x -1");
  expect_refusal(tilesolve_potri(context, d, by_columns, lower, n, nullptr, a.ld),
                 "A: the array is null");
  expect_refusal(tilesolve_potri(context, d, by_columns, lower, n, data, n - 1),
                 "A: the leading dim");
  expect_refusal(tilesolve_potri(context, d, by_columns, lower, 2, data, (1LL << 32) + 2),
                 "4294967298");
  expect_refusal(tilesolve_posv(context, d, by_columns, lower, n, 1, data, a.ld, data, 1),
                 "B: the lead");
  expect_refusal(tilesolve_posv(context, d, by_columns, lower, n, 1, data, a.ld, data, n),
                 "an input");
  expect_refusal(tilesolve_set_stream(nullptr, nullptr), "context is null");
  expect_refusal(tilesolve_set_arithmetic(nullptr, TILESOLVE_ARITHMETIC_AUTO), "context is null");
  expect_refusal(tilesolve_set_arithmetic(context, TILESOLVE_AUTO), "arithmetic is 10");
  expect_refusal(tilesolve_get_backend(context, nullptr), "backend is null");
  EXPECT_TRUE(a.is_identical_to(before));

  tilesolve_context* other = context;
  const int device = 0;
  expect_refusal(tilesolve_create(nullptr, TILESOLVE_CPU, nullptr, 0, 0), "context is null");
  expect_refusal(tilesolve_create(&other, 0, nullptr, 0, 0), "backend is 0");
  EXPECT_EQ(other, nullptr);
  expect_refusal(tilesolve_create(&other, TILESOLVE_AUTO, nullptr, 1, 0), "devices is null");
  expect_refusal(tilesolve_create(&other, TILESOLVE_AUTO, &device, -1, 0), "device_count is -1");
  expect_refusal(tilesolve_create(&other, TILESOLVE_CPU, &device, 1, 0), "device ids name GPUs");
  expect_refusal(tilesolve_create(&other, TILESOLVE_CPU, nullptr, 0, -5),
                 "device_memory cannot be -5");

  EXPECT_EQ(tilesolve_potri(context, d, by_columns, lower, 0, nullptr, 0), TILESOLVE_SUCCESS);
  EXPECT_STREQ(tilesolve_last_error(), "");
}

TEST_F(CApi, ReportsTheRowThatFailedToItsOwnThread) {
  Padded<double> a(n, n, 'L', Known<double>::matrix);
  a.at(76, 76) = 0;
  Padded<double> factor = a;
  EXPECT_EQ(invert(a), TILESOLVE_NOT_POSITIVE_DEFINITE);
  std::jthread([&] {
    EXPECT_EQ(tilesolve_last_info(), 0);
    factor.at(9, 9) = 0;
    EXPECT_EQ(tilesolve_potri(context, TILESOLVE_DOUBLE, by_columns, lower, n, factor.data(), a.ld),
              TILESOLVE_SINGULAR);
    EXPECT_EQ(tilesolve_last_info(), 10);
  }).join();
  EXPECT_EQ(tilesolve_last_info(), 77);
  EXPECT_THAT(tilesolve_last_error(), HasSubstr("row 77"));

  a = Padded<double>(n, n, 'L', Known<double>::matrix);
  EXPECT_EQ(invert(a), TILESOLVE_SUCCESS);
  EXPECT_EQ(tilesolve_last_info(), 0);
}

TEST_F(CApi, TellsItsHandlerOfAMatrixThatIsSingularToWithinRounding) {
  std::vector<int64_t> columns;
  const auto handler = [](int warning, int64_t column, const char* message, void* data) {
    EXPECT_EQ(warning, TILESOLVE_NEARLY_SINGULAR);
    EXPECT_THAT(message, HasSubstr("singular to within rounding"));
    static_cast<std::vector<int64_t>*>(data)->push_back(column);
  };
  const auto factor = [&](double corner) {
    std::vector a{1.0, 1.0, 1.0, corner};
    EXPECT_EQ(tilesolve_potrf(context, TILESOLVE_DOUBLE, by_columns, lower, 2, a.data(), 2, nullptr,
                              nullptr),
              TILESOLVE_SUCCESS);
  };
  ASSERT_EQ(tilesolve_set_warning_handler(context, handler, &columns), 0);
  factor(1 + 0x1p-50);
  factor(2);
  ASSERT_EQ(tilesolve_set_warning_handler(context, nullptr, nullptr), 0);
  factor(1 + 0x1p-50);
  EXPECT_THAT(columns, ::testing::ElementsAre(2));
}

TEST_F(CApi, EachFactorizationTakesTheJitter) {
  double x = 0;
  const auto expect_results = [&](double entry, double amount) {
    // `expected` is the call's effect on a 1 x 1 matrix, or on a right-hand side of 1.
    const auto expect = [&](auto call, bool solves, double expected) {
      double a = entry;
      x = 1;
      ASSERT_EQ(call(&a), 0) << tilesolve_last_error();
      EXPECT_NEAR(solves ? x : a, expected, 1e-14);
      double used = -1;
      EXPECT_EQ(tilesolve_get_jitter_used(context, &used), 0);
      EXPECT_EQ(used, amount);
    };
    const auto with = [&](auto routine, auto... rest) {
      return routine(context, TILESOLVE_DOUBLE, by_columns, lower, 1, rest...);
    };
    expect([&](double* a) { return with(tilesolve_potrf, a, 1, nullptr, nullptr); }, false, 2);
    expect([&](double* a) { return with(tilesolve_invert, a, 1, nullptr); }, false, 0.25);
    expect([&](double* a) { return with(tilesolve_factor_of_inverse, a, 1, nullptr); }, false, 0.5);
    expect([&](double* a) { return with(tilesolve_posv, 1, a, 1, &x, 1); }, true, 0.25);
    expect([&](double* a) { return with(tilesolve_posv_mixed, 1, a, 1, &x, 1, nullptr); }, true,
           0.25);
  };
  ASSERT_EQ(tilesolve_set_jitter(context, 5), 0);
  expect_refusal(tilesolve_set_jitter(context, NAN), "the jitter cannot be");
  expect_results(-1, 5);
  ASSERT_EQ(tilesolve_set_jitter(context, 0), 0);
  expect_results(4, 0);
}

TEST_F(CApi, AutomaticJitterTellsItsAmountAndWhatItSwamps) {
  std::vector<int> warnings;
  const auto handler = [](int warning, int64_t /*column*/, const char* /*message*/, void* data) {
    static_cast<std::vector<int>*>(data)->push_back(warning);
  };
  ASSERT_EQ(tilesolve_set_warning_handler(context, handler, &warnings), 0);
  ASSERT_EQ(tilesolve_set_automatic_jitter(context), 0);
  std::vector<double> a{3e8, 0, 0, 0, 0x1p-20, 0x1p-20, 0, 0x1p-20, 0x1p-20};
  ASSERT_EQ(tilesolve_potrf(context, TILESOLVE_DOUBLE, by_columns, lower, 3, a.data(), 3, nullptr,
                            nullptr),
            0);
  double used = 0;
  EXPECT_EQ(tilesolve_get_jitter_used(context, &used), 0);
  EXPECT_NEAR(used, 1e-2, 1e-12);
  EXPECT_NEAR(a[4], std::sqrt(0x1p-20 + used), 1e-15);
  EXPECT_THAT(warnings, ::testing::ElementsAre(TILESOLVE_LARGE_JITTER));
}

TEST_F(CApi, TakesATileSize) {
  expect_refusal(tilesolve_set_tile_size(context, -1), "tile_size cannot be -1");
  Padded<double> a(600, 600, 'L', Known<double>::matrix);
  ASSERT_EQ(tilesolve_set_tile_size(context, 1), 0);
  expect_refusal(invert(a), "a tile size of 1 gives");
  ASSERT_EQ(tilesolve_set_tile_size(context, 70), 0);
  EXPECT_EQ(invert(a), 0);
  EXPECT_TRUE(is_inverse(a));
}

TEST_F(CApi, PosvRefusesOneArrayForBothBeforeItChanges) {
  double a = 4;
  expect_refusal(tilesolve_posv(context, TILESOLVE_DOUBLE, by_columns, lower, 1, 1, &a, 1, &a, 1),
                 "cannot also be an input");
  EXPECT_EQ(a, 4);
}

TEST_F(CApi, PotrsPassesASingularFactorOn) {
  const double factor = 0;
  double b = 1;
  EXPECT_EQ(tilesolve_potrs(context, TILESOLVE_DOUBLE, by_columns, lower, 1, 1, &factor, 1, &b, 1),
            TILESOLVE_SUCCESS);
  EXPECT_FALSE(std::isfinite(b));
}

TEST_F(CApi, KeepsToItsBackendAndBudget) {
  int backend = 0;
  EXPECT_EQ(tilesolve_get_backend(context, &backend), 0);
  EXPECT_EQ(backend, backend_under_test());

  tilesolve_destroy(context);
  ASSERT_EQ(tilesolve_create(&context, backend, nullptr, 0, 1000), 0);
  Padded<double> a(n, n, 'L', Known<double>::matrix);
  EXPECT_EQ(invert(a), TILESOLVE_OUT_OF_MEMORY);
  EXPECT_TRUE(a.holds(Known<double>::matrix));
}

TEST_F(CApi, LeavesTheBlasThreadCountAsFound) {
  const int usual = openblas_get_num_threads();
  for (const double first_entry : {1, -1}) {
    openblas_set_num_threads(3);
    Padded<double> a(n, n, 'L', Known<double>::matrix);
    a.at(0, 0) = first_entry;
    EXPECT_EQ(invert(a) == TILESOLVE_SUCCESS, first_entry > 0);
    EXPECT_EQ(openblas_get_num_threads(), 3);
  }
  openblas_set_num_threads(usual);
}

TEST_F(CApi, SurvivesTheFailureOfAnyAllocation) {
  if (backend_under_test() == TILESOLVE_CUDA)
    GTEST_SKIP() << "this would fail inside NVIDIA's code";
  const Padded<double> matrix(n, n, 'L', Known<double>::matrix);
  int refusals = 0;
  for (bool was_enough = false; !was_enough; ++refusals) {
    Padded<double> a = matrix;
    int status = 0;
    {
      const FailingNew failing(refusals);
      status = invert(a);
      was_enough = !FailingNew::has_failed();
    }
    ASSERT_TRUE(status == TILESOLVE_SUCCESS ? is_inverse(a) : status == TILESOLVE_OUT_OF_MEMORY)
        << "allocation " << refusals << ": " << tilesolve_last_error();
    ASSERT_TRUE(status == TILESOLVE_SUCCESS || !was_enough);
  }
  EXPECT_GT(refusals, 10);
}

#ifndef __SANITIZE_ADDRESS__  // which reserves terabytes
TEST(CApiProcess, SaysThatTheAddressSpaceIsTooSmall) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto invert_when_cramped = [] {
    tilesolve_context* context = nullptr;
    tilesolve_create(&context, TILESOLVE_CPU, nullptr, 0, 0);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * getpagesize() + (20 << 20), RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    double a = 4;
    const int status = tilesolve_invert(context, TILESOLVE_DOUBLE, TILESOLVE_COLUMN_MAJOR,
                                        TILESOLVE_LOWER, 1, &a, 1, nullptr);
    std::fputs(tilesolve_last_error(), stderr);
    _exit(a == 4 ? status : 99);
  };
  EXPECT_EXIT(invert_when_cramped(), ::testing::ExitedWithCode(TILESOLVE_OUT_OF_MEMORY),
              "ulimit -v");
}
#endif

TEST(CApiProcess, SaysThatThereIsNoGpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto create = [] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);  // NOLINT(concurrency-mt-unsafe)
    tilesolve_context* context = nullptr;
    const int status = tilesolve_create(&context, TILESOLVE_CUDA, nullptr, 0, 0);
    std::fputs(tilesolve_last_error(), stderr);
    _exit(status);
  };
  EXPECT_EXIT(create(), ::testing::ExitedWithCode(TILESOLVE_DEVICE_ERROR), "cannot use a GPU");
}

TEST_F(CApi, ResiduesRoundDifferentlyAndAreAsRight) {
  const auto inverse_by = [&](int arithmetic) {
    EXPECT_EQ(tilesolve_set_arithmetic(context, arithmetic), 0);
    Padded<double> a(n, n, 'L', Known<double>::matrix);
    EXPECT_EQ(invert(a), 0);
    EXPECT_TRUE(is_inverse(a));
    return a;
  };
  const Padded<double> native = inverse_by(TILESOLVE_ARITHMETIC_NATIVE);
  EXPECT_FALSE(inverse_by(TILESOLVE_ARITHMETIC_RESIDUES).is_identical_to(native));
  EXPECT_TRUE(inverse_by(TILESOLVE_ARITHMETIC_AUTO).is_identical_to(native));  // it is small
}

#ifdef TILESOLVE_HAVE_CUDA
TEST_F(CApi, WorksOnAGpuArrayAfterTheCallersStream) {
  if (backend_under_test() != TILESOLVE_CUDA) GTEST_SKIP() << "this needs a GPU";
  Padded<double> a(n, n, 'L', Known<double>::matrix, true);
  const std::size_t bytes = a.values.size() * sizeof(double);
  void* source = nullptr;
  void* array = nullptr;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaMalloc(&source, bytes), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&array, bytes), cudaSuccess);
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  cudaMemcpy(source, a.data(), bytes, cudaMemcpyHostToDevice);
  EXPECT_EQ(tilesolve_set_stream(context, stream), 0);

  // Twice, since a first call's loading of kernels would wait for the stream by itself.
  for (int round = 0; round < 2; ++round) {
    cudaMemset(array, 0, bytes);
    cudaDeviceSynchronize();
    cudaLaunchHostFunc(
        stream, [](void* /*data*/) { usleep(200'000); }, nullptr);
    cudaMemcpyAsync(array, source, bytes, cudaMemcpyDeviceToDevice, stream);
    EXPECT_EQ(tilesolve_invert(context, TILESOLVE_DOUBLE, TILESOLVE_ROW_MAJOR, lower, n, array,
                               a.ld, nullptr),
              0);
    cudaMemcpy(a.data(), array, bytes, cudaMemcpyDeviceToHost);
    EXPECT_TRUE(is_inverse(a));
  }
  tilesolve_set_stream(context, nullptr);
  cudaStreamDestroy(stream);
  cudaFree(array);
  cudaFree(source);
}
#endif

}  // namespace
}  // namespace tilesolve::testing
