#include "bench/method.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace tilesolve::bench {

Measurement measure_on(const Matrix& a, Uplo uplo, double flops, const std::function<void()>& run,
                       double (*ratio)(const Source&, Uplo, const Matrix&)) {
  const auto load = [&] {
    source.load(uplo, a);
    a.context().wait();
  };
  Measurement result = measure(flops, load, run, [&] { return ratio(source, uplo, a); });
  result.tile_size = a.tile_size();
  return result;
}

Measurement measure(double flops, const std::function<void()>& prepare,
                    const std::function<void()>& run, const std::function<double()>& check) {
  double worst = 0;
  const auto timed = [&] {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (const double ratio = check(); ratio > worst || std::isnan(ratio)) worst = ratio;
    return elapsed.count();
  };
  if (const double first = timed(); first > 3) return {first, flops, worst};
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || (total < 0.5 && times.size() < 25);) {
    total += times.emplace_back(timed());
  }
  std::ranges::sort(times);
  return {times[times.size() / 2], flops, worst};
}

double cube_flops(const Problem& problem) {
  return std::pow(problem.n, 3) * (is_complex(problem.precision) ? 4 : 1);
}

Measurement measure_inverse(Problem& problem, const Matrix& a, Uplo uplo,
                            const std::function<void()>& run) {
  return measure_on(a, uplo, cube_flops(problem), run, inverse_ratio);
}

Measurement measure_factor(Problem& problem, const Matrix& a, const std::function<void()>& run) {
  return measure_on(a, Uplo::Lower, cube_flops(problem) / 3, run, solve_ratio);
}

Matrix wrap(Problem& problem, void* array, std::optional<Index> cols) {
  return problem.context.wrap(array, problem.precision, problem.n, cols.value_or(problem.n),
                              problem.n, problem.tile_size);
}

}  // namespace tilesolve::bench
