// A Gaussian process's log-likelihood and leave-one-out errors, from one factorization.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <tilesolve/tilesolve.hpp>
#include <utility>
#include <vector>

int main() try {
  const tilesolve::Index n = 500;
  const double length_scale = 0.5;
  const double noise_variance = 0.01;

  // A sine wave, with a fast ripple for noise.
  std::vector<double> y(n);
  std::vector<double> kernel(n * n);
  const auto x = [](tilesolve::Index i) { return 0.02 * static_cast<double>(i); };
  for (tilesolve::Index j = 0; j < n; ++j) {
    y[j] = std::sin(x(j)) + 0.1 * std::sin(static_cast<double>(j * j));
    for (tilesolve::Index i = j; i < n; ++i) {  // the lower triangle is enough
      kernel[i + j * n] = std::exp(-0.5 * std::pow((x(i) - x(j)) / length_scale, 2));
    }
    kernel[j + j * n] += noise_variance;
  }

  tilesolve::Context context;
  auto factor = tilesolve::cholesky(context.wrap(kernel.data(), n, n, n), tilesolve::Uplo::Lower,
                                    tilesolve::Jitter::automatic());
  std::vector<double> weights = y;
  factor.solve(context.wrap(weights.data(), n, 1, n));
  const double fit = std::inner_product(y.begin(), y.end(), weights.begin(), 0.0);
  std::printf("log-likelihood: %.4f, with a jitter of %g\n",
              -0.5 * (fit + factor.log_determinant() + n * std::log(2 * std::numbers::pi)),
              factor.jitter());

  // Predicted from all the others, y[i] is off by weights[i] / inv(K)[i, i].
  const std::vector<double> diagonal = std::move(factor).inverse_diagonal();
  double squares = 0;
  for (tilesolve::Index i = 0; i < n; ++i) squares += std::pow(weights[i] / diagonal[i], 2);
  std::printf("leave-one-out error: %.6f\n", std::sqrt(squares / n));
} catch (const tilesolve::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
