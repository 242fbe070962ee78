#include "bench/method.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "tiles/core/scalar.hpp"

namespace tilesolve::bench {
namespace {

Measurement measure(Problem& problem, const Matrix& a, Uplo uplo,
                    const std::function<void()>& run) {
  const auto load = [&] {
    source.load(uplo, a);
    a.context().wait();
  };
  return {.seconds = median_seconds(load, run),
          .flops = cube_flops(problem),
          .tile_size = a.tile_size()};
}

}  // namespace

double median_seconds(const std::function<void()>& prepare, const std::function<void()>& run) {
  const auto timed = [&] {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (const double first = timed(); first > 3) return first;
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || (total < 0.4 && times.size() < 51);) {
    total += times.emplace_back(timed());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double cube_flops(const Problem& problem) {
  return std::pow(problem.n, 3) * (is_complex(problem.precision) ? 4 : 1);
}

Measurement measure_inverse(Problem& problem, const Matrix& a, Uplo uplo,
                            const std::function<void()>& run) {
  Measurement result = measure(problem, a, uplo, run);
  result.check_ratio = inverse_ratio(source, uplo, a);
  return result;
}

Measurement measure_factor(Problem& problem, const Matrix& a, const std::function<void()>& run) {
  Measurement result = measure(problem, a, Uplo::Lower, run);
  result.flops /= 3;
  result.check_ratio = solve_ratio(source, Uplo::Lower, a);
  return result;
}

Matrix wrap(Problem& problem, void* array) {
  return detail::with_element_type(problem.precision, [&]<class T>() {
    return problem.context.wrap(static_cast<T*>(array), problem.n, problem.n, problem.n,
                                problem.tile_size);
  });
}

}  // namespace tilesolve::bench
