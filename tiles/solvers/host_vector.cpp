#include "tiles/solvers/host_vector.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tiles/core/scalar.hpp"

namespace tilesolve::detail {

double length_of(std::span<const Scalar> x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, Scalar entry) { return std::hypot(sum, std::abs(entry)); });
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
