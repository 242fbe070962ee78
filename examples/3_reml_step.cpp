// One step of average-information REML, for y = mean + genetic effect + noise. The variance of y
// is V = g G + e I, where G is the relationship matrix, and the step improves g and e.

#include <cmath>
#include <cstdio>
#include <numeric>
#include <tilesolve/tilesolve.hpp>
#include <vector>

namespace {

using tilesolve::Index;
using Vector = std::vector<double>;

constexpr Index n = 400;

double dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

// Families of four siblings.
double relationship(Index i, Index j) { return i == j ? 1 : i / 4 == j / 4 ? 0.5 : 0; }

double trait(Index i) {
  const Index family = i / 4;
  return 10 + std::sin(family * family) + 1.5 * std::sin(i * i * i);
}

}  // namespace

int main() try {
  const double g = 1;
  const double e = 1;
  Vector y(n);
  Vector kinship(n * n);
  Vector v(n * n);
  for (Index j = 0; j < n; ++j) {
    y[j] = trait(j);
    for (Index i = 0; i < n; ++i) {
      kinship[i + j * n] = relationship(i, j);
      v[i + j * n] = g * relationship(i, j) + (i == j ? e : 0);
    }
  }

  tilesolve::Context context;
  const tilesolve::Inversion inversion = tilesolve::invert(context.wrap(v.data(), n, n, n));
  tilesolve::mirror(tilesolve::Uplo::Lower, context.wrap(v.data(), n, n, n));
  Vector& inverse = v;

  const auto times = [&](Vector& matrix, Vector x) {
    Vector product(n);
    hemm(tilesolve::Side::Left, tilesolve::Uplo::Lower, 1, context.wrap(matrix.data(), n, n, n),
         context.wrap(x.data(), n, 1, n), 0, context.wrap(product.data(), n, 1, n));
    context.wait();
    return product;
  };
  // P = inv(V) - w w' / c takes the mean out.
  const Vector ones(n, 1);
  const Vector w = times(inverse, ones);
  const double c = dot(w, ones);
  const auto project = [&](const Vector& x) {
    Vector result = times(inverse, x);
    const double mean = dot(w, x) / c;
    for (Index i = 0; i < n; ++i) result[i] -= mean * w[i];
    return result;
  };
  const Vector py = project(y);
  const Vector gpy = times(kinship, py);
  std::printf("restricted log-likelihood: %.4f\n",
              -0.5 * (inversion.log_determinant + std::log(c) + dot(y, py)));

  // Twice the scores, and twice the average information.
  const double score_g = dot(py, gpy) - (dot(inverse, kinship) - dot(w, times(kinship, w)) / c);
  const double score_e = dot(py, py) - (inversion.trace_of_inverse - dot(w, w) / c);
  const double gg = dot(gpy, project(gpy));
  const double ge = dot(gpy, project(py));
  const double ee = dot(py, project(py));
  const double determinant = gg * ee - ge * ge;
  std::printf("next variances: genetic %.6f, residual %.6f\n",
              g + (ee * score_g - ge * score_e) / determinant,
              e + (gg * score_e - ge * score_g) / determinant);
} catch (const tilesolve::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
