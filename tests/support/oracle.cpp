#include "tests/support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <type_traits>

#include "tests/support/dense.hpp"
#include "tests/support/lapack.hpp"

namespace tilesolve::testing {
namespace {

// T is double or Value, and every array is n x n.
template <class T>
class Oracle {
 public:
  Oracle(Index n, std::vector<T> a) : n_(n), a_(std::move(a)), norm_of_a_(hermitian_norm(a_)) {}

  // A plain product errs by as much as the factor does, and flatters whichever method sums in its
  // order. So L is cut into a head, with so few bits that its square is exact in any order, and a
  // tail, whose rounding errors are 2^25 times smaller.
  [[nodiscard]] double factor_residual(std::vector<T> factor) const {
    std::vector<double> grains(n_);
    for (Index i = 0; i < n_; ++i) {
      // A row of L is as long as the root of its diagonal entry in A.
      grains[i] = std::ldexp(1.0, std::ilogb(std::sqrt(std::real(a_[i + i * n_]))) - 24);
    }
    std::vector<T> head(a_.size());
    std::vector<T>& tail = factor;
    for (Index j = 0; j < n_; ++j) std::fill_n(&tail[j * n_], j, 0);
    for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
      const Value grained = factor[i + j * n_] / grains[i];
      head[i + j * n_] =
          detail::narrow<T>({std::rint(grained.real()), std::rint(grained.imag())}) * grains[i];
      tail[i + j * n_] -= head[i + j * n_];
    });

    std::vector<T> r(a_.size());
    subtract_symmetric_product(0.5, head, head, r);
    std::ranges::transform(r, a_, r.begin(), std::plus{});
    // L L^H - head head^H = M tail^H + tail M^H, where M = head + tail / 2.
    std::ranges::transform(head, tail, head.begin(), [](T h, T t) { return h + t / 2.0; });
    subtract_symmetric_product(1, head, tail, r);
    return hermitian_norm(r) / norm_of_a_;
  }

  [[nodiscard]] double inverse_residual(const std::vector<T>& inverse) const {
    const auto n = static_cast<int>(n_);
    std::vector<T> r(a_.size());
    detail::routine_for<T>(nullptr, cblas_dsymm, nullptr, cblas_zhemm)(
        CblasColMajor, CblasRight, CblasLower, n, n, scalar(-1), inverse.data(), n, a_.data(), n,
        scalar(0), r.data(), n);
    for (Index i = 0; i < n_; ++i) r[i + i * n_] += 1;
    const double squares = std::transform_reduce(r.begin(), r.end(), 0.0, std::plus{},
                                                 [](T entry) { return std::norm(entry); });
    return std::sqrt(squares) / norm_of_a_ / hermitian_norm(inverse);
  }

 private:
  // CBLAS takes a real scalar by value, and a complex one by address.
  static auto scalar(const T& value) {
    if constexpr (std::is_same_v<T, double>) {
      return value;
    } else {
      return &value;
    }
  }

  // R -= weight (X Y^H + Y X^H), for lower triangular X and Y, whose zeros are skipped.
  void subtract_symmetric_product(double weight, const std::vector<T>& x, const std::vector<T>& y,
                                  std::vector<T>& r) const {
    constexpr int step = 512;
    const auto n = static_cast<int>(n_);
    for (int j = 0; j < n; j += step) {
      const Index corner = j + j * n_;
      detail::routine_for<T>(nullptr, cblas_dsyr2k, nullptr, cblas_zher2k)(
          CblasColMajor, CblasLower, CblasNoTrans, n - j, std::min(step, n - j), scalar(-weight),
          &x[corner], n, &y[corner], n, 1, &r[corner], n);
    }
  }

  [[nodiscard]] double hermitian_norm(const std::vector<T>& lower) const {
    double sum = 0;
    for_each_index(n_, n_, Part::Lower, [&](Index i, Index j) {
      sum += std::norm(lower[i + j * n_]) * (i == j ? 1 : 2);
    });
    return std::sqrt(sum);
  }

  Index n_;
  std::vector<T> a_;
  double norm_of_a_;
};

long double dot(const long double* x, const long double* y, Index count) {
  return std::inner_product(x, x + count, y, 0.0L);
}

// x^H y, written out since the standard product's care for infinities is slow.
std::complex<long double> dot(const std::complex<long double>* x,
                              const std::complex<long double>* y, Index count) {
  long double real = 0;
  long double imag = 0;
  for (Index k = 0; k < count; ++k) {
    real += x[k].real() * y[k].real() + x[k].imag() * y[k].imag();
    imag += x[k].real() * y[k].imag() - x[k].imag() * y[k].real();
  }
  return {real, imag};
}

}  // namespace

template <Element T>
Residuals residuals_of(Index n, const std::vector<T>& a, const std::vector<T>& factor,
                       const std::vector<T>& inverse) {
  using Wide = std::conditional_t<is_complex(precision_of<T>), Value, double>;
  const Oracle<Wide> oracle(n, {a.begin(), a.end()});
  return {oracle.factor_residual({factor.begin(), factor.end()}),
          oracle.inverse_residual({inverse.begin(), inverse.end()})};
}

template <Element T>
std::vector<long double> precise_inverse_diagonal(Index n, const std::vector<T>& a) {
  using Precise =
      std::conditional_t<is_complex(precision_of<T>), std::complex<long double>, long double>;
  std::vector<Precise> u(a.begin(), a.end());  // A = U^H U
  // The zeros at the top of each column stay zero, and skipping them makes a banded matrix quick.
  std::vector<Index> tops(n);
  // Solves U^H x = x, for the entries from `first` up to `end`.
  const auto substitute = [&](Precise* x, Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      const Index top = std::max(first, tops[i]);
      x[i] = (x[i] - dot(&u[top + i * n], &x[top], i - top)) / std::real(u[i + i * n]);
    }
  };
  for (Index j = 0; j < n; ++j) {
    Precise* column = &u[j * n];
    while (tops[j] < j && column[tops[j]] == Precise(0)) ++tops[j];
    substitute(column, tops[j], j);
    column[j] = std::sqrt(std::real(column[j] - dot(column, column, j)));
  }
  std::vector<long double> diagonal(n);
  for (Index j = 0; j < n; ++j) {
    std::vector<Precise> x(n);
    x[j] = 1;
    substitute(x.data(), j, n);
    diagonal[j] = std::real(dot(x.data(), x.data(), n));
  }
  return diagonal;
}

template std::vector<long double> precise_inverse_diagonal(Index, const std::vector<float>&);
template std::vector<long double> precise_inverse_diagonal(Index, const std::vector<double>&);
template std::vector<long double> precise_inverse_diagonal(Index,
                                                           const std::vector<std::complex<float>>&);
template std::vector<long double> precise_inverse_diagonal(Index, const std::vector<Value>&);
template Residuals residuals_of(Index, const std::vector<float>&, const std::vector<float>&,
                                const std::vector<float>&);
template Residuals residuals_of(Index, const std::vector<double>&, const std::vector<double>&,
                                const std::vector<double>&);
template Residuals residuals_of(Index, const std::vector<std::complex<float>>&,
                                const std::vector<std::complex<float>>&,
                                const std::vector<std::complex<float>>&);
template Residuals residuals_of(Index, const std::vector<Value>&, const std::vector<Value>&,
                                const std::vector<Value>&);

}  // namespace tilesolve::testing
