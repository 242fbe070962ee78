// Solves with a small covariance matrix, and inverts it in place.

#include <cstdio>
#include <tilesolve/tilesolve.hpp>
#include <utility>
#include <vector>

int main() try {
  const tilesolve::Index n = 3;
  std::vector<double> a{4, 2, 0, 2, 5, 2, 0, 2, 5};  // column by column
  std::vector<double> b{8, 18, 19};

  tilesolve::Context context;
  auto factor = tilesolve::cholesky(context.wrap(a.data(), n, n, n));
  factor.solve(context.wrap(b.data(), n, 1, n));
  std::printf("x = (%g, %g, %g), log det = %.4f\n", b[0], b[1], b[2], factor.log_determinant());

  std::move(factor).inverse();
  std::printf("the inverse's first column is (%g, %g, %g)\n", a[0], a[1], a[2]);
} catch (const tilesolve::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
