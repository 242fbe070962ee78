#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "tests/support/dense.hpp"
#include "tests/support/files.hpp"
#include "tests/support/lapack.hpp"
#include "tests/support/machine.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include "bench/cusolver.hpp"
#endif

// Fixed thresholds pass methods that have lost digits, so the residuals of hard matrices are
// compared with a peer's: cuSOLVER's on the GPU, and LAPACK's on the CPU.

namespace tilesolve::testing {
namespace {

using detail::routine_for;

struct Residuals {
  double factor;   // |A - L L^H| / |A|
  double inverse;  // |I - A X| / (|A| |X|)
};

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
    for (const auto& [tile_size, uplo] :
         {std::pair{Index{0}, Uplo::Lower}, {small_tile, Uplo::Upper}, {4096, Uplo::Lower}}) {
      const Residuals ours = by_tilesolve(tile_size, uplo);
      fmt::print("N {}, NB {}: factor {:.1e} against {:.1e}, inverse {:.1e} against {:.1e}\n", n_,
                 tile_size, ours.factor, peer->factor, ours.inverse, peer->inverse);
      EXPECT_LE(ours.factor, std::max(5 * peer->factor, negligible));
      EXPECT_LE(ours.inverse, std::max(30 * peer->inverse, negligible));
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
    return residuals(factor, inverse);
  }

  std::optional<Residuals> by_lapack() {
    const auto n = static_cast<int>(n_);
    const auto run = [n](auto routine, std::vector<T>& a) {
      return routine(LAPACK_COL_MAJOR, 'L', n, a.data(), n) == 0;
    };
    std::vector<T> factor = a_;
    if (!run(routine_for<T>(nullptr, LAPACKE_dpotrf, nullptr, LAPACKE_zpotrf), factor)) return {};
    std::vector<T> inverse = factor;
    run(routine_for<T>(nullptr, LAPACKE_dpotri, nullptr, LAPACKE_zpotri), inverse);
    return residuals(factor, inverse);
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
    return residuals(factor, inverse);
#else
    return {};
#endif
  }

  [[nodiscard]] double hermitian_norm(const std::vector<T>& lower) const {
    double sum = 0;
    for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
      sum += std::norm(lower[i + j * n_]) * (i == j ? 1 : 2);
    });
    return std::sqrt(sum);
  }

  // The lower triangle of A - L L^H. A plain product errs by as much as the factor does, and
  // flatters whichever method sums in its order. So L is cut into a head, with so few bits that its
  // square is exact in any order, and a tail, whose rounding errors are 2^25 times smaller.
  std::vector<T> exact_residual(std::vector<T>& factor) {
    std::vector<double> grains(n_);
    for (Index i = 0; i < n_;
         ++i) {  // a row of L is as long as the root of its diagonal entry in A
      grains[i] = std::ldexp(1.0, std::ilogb(std::sqrt(std::real(a_[i + i * n_]))) - 24);
    }
    std::vector<T> head(factor.size());
    std::vector<T> tail(factor.size());
    for (Index j = 0; j < n_; ++j) std::fill_n(&factor[j * n_], j, 0);
    for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
      const Value grained = factor[i + j * n_] / grains[i];
      head[i + j * n_] =
          detail::narrow<T>({std::rint(grained.real()), std::rint(grained.imag())}) * grains[i];
      tail[i + j * n_] = factor[i + j * n_] - head[i + j * n_];
    });
    std::vector<T> r(factor.size());
    herk(Uplo::Lower, Op::NoTrans, -1, wrap(head), 0, wrap(r));
    std::ranges::transform(r, a_, r.begin(), std::plus{});
    gemm(Op::NoTrans, Op::ConjTrans, -1, wrap(head), wrap(tail), 1, wrap(r));
    gemm(Op::NoTrans, Op::ConjTrans, -1, wrap(tail), wrap(factor), 1, wrap(r));
    return r;
  }

  Residuals residuals(std::vector<T>& factor, std::vector<T>& inverse) {
    std::vector<T> r = exact_residual(factor);
    const double a_norm = hermitian_norm(a_);
    const double factor_residual = hermitian_norm(r) / a_norm;

    hemm(Side::Right, Uplo::Lower, -1, wrap(inverse), wrap(a_), 0, wrap(r));
    for (Index i = 0; i < n_; ++i) r[i + i * n_] += 1;
    const double squares = std::transform_reduce(r.begin(), r.end(), 0.0, std::plus{},
                                                 [](T entry) { return std::norm(entry); });
    return {factor_residual, std::sqrt(squares) / a_norm / hermitian_norm(inverse)};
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

TEST_P(Accuracy, MatchesThePeerOnKernelMatrices) {
  for (const double jitter : {1e-4, 1e-8, 1e-10, 1e-11, 1e-12}) {
    SCOPED_TRACE(jitter);
    const bool factored = expect_parity<double>(TestMatrix(TestMatrix::Kind::Kernel, jitter),
                                                GetParam() == Backend::Cpu ? 1024 : 8192);
    EXPECT_TRUE(factored || jitter < 1e-11);
  }
}

// Neighbours in a time series are nearly equal, so even the smallest diagonal blocks are
// ill-conditioned.
TEST_P(Accuracy, MatchesThePeerOnATimeSeries) {
  const Index n = 1500;
  std::vector<double> a(n * n);
  for_each_index(n, n, Part::Full, [&](Index i, Index j) {
    const double distance = static_cast<double>(i - j) / 100;
    a[i + j * n] = std::exp(-distance * distance / 2) + (i == j ? 1e-11 : 0);
  });
  EXPECT_TRUE(Gate<double>(Context({GetParam()}), n, a).expect_parity(100));
}

TEST_P(Accuracy, MatchesThePeerOnThePublicMatrices) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  for (const PublicMatrix& matrix : matrices) {
    if (matrix.info != 0) continue;
    SCOPED_TRACE(matrix.path);
    const MatrixFile file(matrix.path);
    if (GetParam() == Backend::Cpu && file.size() > 2000) continue;  // it would take a minute
    EXPECT_TRUE(is_complex(file.precision()) ? expect_parity<Value>(file, file.size())
                                             : expect_parity<double>(file, file.size()));
  }
}

}  // namespace
}  // namespace tilesolve::testing
