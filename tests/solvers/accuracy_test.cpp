#include <fmt/format.h>

#include <cmath>

#include "tests/support/dense.hpp"
#include "tests/support/files.hpp"
#include "tests/support/lapack.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/nearby.hpp"
#include "tests/support/oracle.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include "bench/cusolver.hpp"
#endif

// Fixed thresholds pass methods that have lost digits, so the residuals of hard matrices are
// compared with a peer's: cuSOLVER's on the GPU, and LAPACK's on the CPU.

namespace tilesolve::testing {
namespace {

using detail::routine_for;

template <Element T>
class Gate {
 public:
  Gate(Context context, Index n, std::vector<T> a)
      : context_(std::move(context)), n_(n), a_(std::move(a)) {}

  /// Returns whether the peer could factor the matrix.
  bool expect_parity(Index small_tile) {
    const auto peer = context_.backend() == Backend::Cpu ? by_lapack() : by_cusolver();
    if (!peer) return false;
    const double negligible = 10 * detail::unit_roundoff(precision_of<T>);
    const auto judge = [&](const std::string& method, const Residuals& ours) {
      fmt::print("N {}, {}: factor {:.1e} against {:.1e}, inverse {:.1e} against {:.1e}\n", n_,
                 method, ours.factor, peer->factor, ours.inverse, peer->inverse);
      EXPECT_LE(ours.factor, std::max(5 * peer->factor, negligible));
      EXPECT_LE(ours.inverse, std::max(30 * peer->inverse, negligible));
    };
    for (const auto& [tile_size, uplo] :
         {std::pair{Index{0}, Uplo::Lower}, {small_tile, Uplo::Upper}, {4096, Uplo::Lower}})
      judge(fmt::format("NB {}", tile_size), by_tilesolve(tile_size, uplo));
    if (context_.backend() == Backend::Cuda || n_ <= 200) {  // or it is a flow, like those
      judge("as a batch", residuals_of(n_, a_, as_a_batch(BatchRoutine::Cholesky),
                                       as_a_batch(BatchRoutine::Inverse)));
    }
    return true;
  }

 private:
  Matrix wrap(std::vector<T>& array, Index tile_size = 0) {
    return context_.wrap(array.data(), n_, n_, n_, tile_size);
  }

  Residuals by_tilesolve(Index tile_size, Uplo uplo) {
    std::vector<T> factor = a_;
    std::vector<T> inverse = a_;
    cholesky(wrap(factor, tile_size), uplo);
    invert(wrap(inverse, tile_size), uplo);
    if (uplo == Uplo::Upper) {
      for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
        factor[i + j * n_] = detail::conjugate(factor[j + i * n_]);
        inverse[i + j * n_] = detail::conjugate(inverse[j + i * n_]);
      });
    }
    return residuals_of(n_, a_, factor, inverse);
  }

  std::vector<T> as_a_batch(BatchRoutine routine) {
    Nearby<T> array(context_, a_);
    const Stack stack = Stack::column_major(array.data(), n_, 0);
    const Batch batch{routine, precision_of<T>, 1, n_, 0, stack, {}, stack};
    Nearby<std::int32_t> info(context_, {1});
    Nearby<float> workspace(
        context_,
        std::vector<float>(workspace_bytes(context_, batch, Completion::InStreamOrder) / 4));
    enqueue(context_, batch, nullptr, info.data(), workspace.bytes());
    EXPECT_EQ(info.values()[0], 0);
    return array.values();
  }

  std::optional<Residuals> by_lapack() {
    const auto n = static_cast<int>(n_);
    const auto run = [n](auto routine, std::vector<T>& a) {
      return routine(LAPACK_COL_MAJOR, 'L', n, a.data(), n) == 0;
    };
    std::vector<T> factor = a_;
    const auto potrf =
        routine_for<T>(LAPACKE_spotrf, LAPACKE_dpotrf, LAPACKE_cpotrf, LAPACKE_zpotrf);
    if (!run(potrf, factor)) return {};
    std::vector<T> inverse = factor;
    run(routine_for<T>(LAPACKE_spotri, LAPACKE_dpotri, LAPACKE_cpotri, LAPACKE_zpotri), inverse);
    return residuals_of(n_, a_, factor, inverse);
  }

  std::optional<Residuals> by_cusolver() {
#ifdef TILESOLVE_HAVE_CUDA
    bench::Cusolver<T> solver(n_);
    const Matrix array = context_.wrap(reinterpret_cast<T*>(solver.a()), n_, n_, n_);
    const auto result = [&] {
      std::vector<T> values(a_.size());
      array.read(0, 0, n_, n_, values.data(), n_);
      return values;
    };
    array.write(0, 0, n_, n_, a_.data(), n_);
    solver.potrf();
    if (!solver.succeeded()) return {};
    std::vector<T> factor = result();
    solver.reserve_for_potri();
    solver.potri();
    std::vector<T> inverse = result();
    return residuals_of(n_, a_, factor, inverse);
#else
    return {};
#endif
  }

  Context context_;
  Index n_;
  std::vector<T> a_;
};

class Accuracy : public OnEachBackend {
 protected:
  template <Element T>
  static bool expect_parity(const Source& source, Index n) {
    Context context({GetParam()});
    std::vector<T> a(n * n);
    source.load_columns(0, context.wrap(a.data(), n, n, n));
    return Gate<T>(context, n, std::move(a)).expect_parity(GetParam() == Backend::Cpu ? 32 : 256);
  }
};
RUN_ON_EACH_BACKEND(Accuracy);

// L = [1 0; x 1], where x^2 = 1 + 2^-29 + 2^-60 does not fit a double.
TEST(Oracle, SeesAnErrorThatAPlainProductWouldRoundAway) {
  const double x = 1 + 0x1p-30;
  const double corner = 2 + 0x1p-29;
  const double unread = std::nan("");
  const Residuals found =
      residuals_of<double>(2, {1, x, x, corner}, {1, x, unread, 1}, {corner, -x, unread, 1});
  EXPECT_DOUBLE_EQ(found.factor, 0x1p-60 / std::sqrt(1 + 2 * x * x + corner * corner));
}

// A = [4 -2i; 2i 2] has L = [2 0; i 1] and X = [0.5 0.5i; -0.5i 1], and |A|^2 = 28.
TEST(Oracle, MeasuresPlantedErrors) {
  using T = std::complex<float>;
  const T i(0, 1);
  const std::vector<T> a{4, 2.0F * i, -2.0F * i, 2};
  const Residuals right = residuals_of<T>(2, a, {2, i, 0, 1}, {0.5, -0.5F * i, 0, 1});
  EXPECT_EQ(right.factor, 0);
  EXPECT_EQ(right.inverse, 0);
  const Residuals wrong = residuals_of<T>(2, a, {2, i, 0, 2}, {0.5, -0.5F * i, 0, 2});
  EXPECT_DOUBLE_EQ(wrong.factor, 3 / std::sqrt(28));
  EXPECT_DOUBLE_EQ(wrong.inverse, std::sqrt(8 / 28.0 / 4.75));
}

TEST_P(Accuracy, MatchesThePeerOnKernelMatrices) {
  for (const double jitter : {1e-4, 1e-8, 1e-10, 1e-11, 1e-12}) {
    SCOPED_TRACE(jitter);
    const bool factored = expect_parity<double>(TestMatrix(TestMatrix::Kind::Kernel, jitter),
                                                GetParam() == Backend::Cpu ? 1024 : 8192);
    EXPECT_TRUE(factored || jitter < 1e-11);
  }
}

TEST_P(Accuracy, MatchesThePeerOnKernelMatricesInSinglePrecision) {
  const Index n = GetParam() == Backend::Cpu ? 1024 : 4096;
  for (const double jitter : {1e-1, 1e-2, 1e-3, 1e-4}) {
    SCOPED_TRACE(jitter);
    const bool factored = expect_parity<float>(TestMatrix(TestMatrix::Kind::Kernel, jitter), n);
    EXPECT_TRUE(factored || jitter < 1e-3);
  }
}

// Neighbours in a time series are nearly equal, so even the smallest diagonal blocks are
// ill-conditioned. A complex one also turns in phase.
template <Element T>
void expect_parity_on_a_time_series(Backend backend, Index n, double jitter) {
  std::vector<T> a(n * n);
  for_each_index(n, n, Part::Full, [&](Index i, Index j) {
    const double distance = static_cast<double>(i - j) / 100;
    const double phase = is_complex(precision_of<T>) ? distance : 0;
    a[i + j * n] = detail::narrow<T>(std::polar(std::exp(-distance * distance / 2), phase) +
                                     (i == j ? jitter : 0));
  });
  EXPECT_TRUE(Gate<T>(Context({backend}), n, a).expect_parity(100));
}

TEST_P(Accuracy, MatchesThePeerOnATimeSeries) {
  expect_parity_on_a_time_series<double>(GetParam(), 1500, 1e-11);
  expect_parity_on_a_time_series<Value>(GetParam(), 700, 1e-11);
  expect_parity_on_a_time_series<float>(GetParam(), 700, 1e-3);
  expect_parity_on_a_time_series<std::complex<float>>(GetParam(), 700, 1e-3);
}

TEST_P(Accuracy, MatchesThePeerOnShortTimeSeries) {
  for (const Index n : {8, 31, 48, 64, 130}) {
    expect_parity_on_a_time_series<double>(GetParam(), n, 1e-12);
    expect_parity_on_a_time_series<Value>(GetParam(), n, 1e-12);
    expect_parity_on_a_time_series<float>(GetParam(), n, 1e-4);
    expect_parity_on_a_time_series<std::complex<float>>(GetParam(), n, 1e-4);
  }
}

TEST_P(Accuracy, MatchesThePeerOnThePublicMatrices) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  std::size_t factored_in_single = 0;
  for (const PublicMatrix& matrix : matrices) {
    if (matrix.info != 0) continue;
    SCOPED_TRACE(matrix.path);
    const MatrixFile file(matrix.path);
    if (GetParam() == Backend::Cpu && file.size() > 2000) continue;  // it would take a minute
    EXPECT_TRUE(is_complex(file.precision()) ? expect_parity<Value>(file, file.size())
                                             : expect_parity<double>(file, file.size()));
    // Some are not positive definite in single precision.
    const bool factored = is_complex(file.precision())
                              ? expect_parity<std::complex<float>>(file, file.size())
                              : expect_parity<float>(file, file.size());
    if (factored) ++factored_in_single;
  }
  EXPECT_GT(factored_in_single, 0);
}

}  // namespace
}  // namespace tilesolve::testing
