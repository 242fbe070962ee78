#include "tiles/solvers/host_vector.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tiles/core/scalar.hpp"

namespace tilesolve::detail {

std::vector<double> noise(Index count, unsigned seed) {
  std::mt19937 generator(seed);
  std::uniform_real_distribution uniform(-std::sqrt(3.0), std::sqrt(3.0));
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return uniform(generator); });
  return values;
}

double length_of(std::span<const Scalar> x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, Scalar entry) { return std::hypot(sum, std::abs(entry)); });
}

Vector normalized(const Vector& x) { return weighted(std::vector{1 / length_of(x)}, x); }

std::vector<double> row_lengths(const Vector& x, Index rows) {
  std::vector<double> lengths(rows);
  for (Index i = 0; i < std::ssize(x); ++i)
    lengths[i % rows] = std::hypot(lengths[i % rows], std::abs(x[i]));
  return lengths;
}

Vector weighted(std::span<const double> weights, Vector x) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= weights[i % weights.size()];
  return x;
}

Vector apply_on_device(const Matrix& columns, const Vector& x,
                       const std::function<void()>& change) {
  return with_element_type(columns.precision(), [&]<class T>() {
    const Index n = columns.rows();
    std::vector<T> values(x.size());
    std::ranges::transform(x, values.begin(), narrow<T>);
    columns.write(0, 0, n, columns.cols(), values.data(), n);
    change();
    columns.read(0, 0, n, columns.cols(), values.data(), n);
    return Vector(values.begin(), values.end());
  });
}

}  // namespace tilesolve::detail
