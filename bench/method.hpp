#pragma once

#include <functional>
#include <map>
#include <string>

#include "tilesolve/tilesolve.hpp"

namespace tilesolve::bench {

/// Every method works on this matrix.
inline const TestMatrix source(TestMatrix::Kind::Random);

struct Problem {
  Context context;
  Index n;
  Precision precision;
  Index tile_size;  // 0 for the default
};

struct Measurement {
  double seconds = 0;
  double flops = 0;
  /// From the library's checks, on the result of the last timed run.
  double check_ratio = 0;
  Index tile_size = 0;
  /// What the GPU lost of its free memory, beyond any array of the benchmark's own.
  std::size_t device_bytes = 0;
};

using Method = std::function<Measurement(Problem&)>;
using Methods = std::map<std::string, Method>;

/// The median of several runs after a warm-up. A run of over three seconds is made only once.
/// `prepare` is not timed. Both must return only when their work is done.
double median_seconds(const std::function<void()>& prepare, const std::function<void()>& run);

/// For N^3 real or complex operations.
double cube_flops(const Problem& problem);

/// `run` turns the matrix in `a` into its inverse, or into its factor.
Measurement measure_inverse(Problem& problem, const Matrix& a, Uplo uplo,
                            const std::function<void()>& run);
Measurement measure_factor(Problem& problem, const Matrix& a, const std::function<void()>& run);

/// A square array as a matrix.
Matrix wrap(Problem& problem, void* array);

Methods host_methods();
Methods gpu_methods();

}  // namespace tilesolve::bench
