#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "tilesolve/tilesolve.hpp"

namespace tilesolve::bench {

/// The methods for positive definite matrices work on this one.
inline const TestMatrix source(TestMatrix::Kind::Random);

struct Problem {
  Context context;
  Index n;
  Precision precision;
  Index tile_size;  // 0 for the default
  Arithmetic arithmetic = Arithmetic::Auto;
};

struct Measurement {
  double seconds = 0;
  double flops = 0;
  /// From the library's checks: the worst over all the runs.
  double check_ratio = 0;
  Index tile_size = 0;
  /// What the GPU lost of its free memory, beyond any array of the benchmark's own.
  std::size_t device_bytes = 0;
};

using Method = std::function<Measurement(Problem&)>;
using Methods = std::map<std::string, Method>;

/// Gives the median time of several runs after a warm-up, and the worst ratio that `check` returns.
/// A run of over three seconds is made only once. Only `run` is timed, and it must wait for its
/// work.
Measurement measure(double flops, const std::function<void()>& prepare,
                    const std::function<void()>& run, const std::function<double()>& check);

/// For N^3 real or complex operations.
double cube_flops(const Problem& problem);

/// `run` turns the matrix in `a` into what `ratio` checks.
Measurement measure_on(const Matrix& a, Uplo uplo, double flops, const std::function<void()>& run,
                       double (*ratio)(const Source&, Uplo, const Matrix&));
/// The same for its inverse, and for its factor.
Measurement measure_inverse(Problem& problem, const Matrix& a, Uplo uplo,
                            const std::function<void()>& run);
Measurement measure_factor(Problem& problem, const Matrix& a, const std::function<void()>& run);

/// An array of N rows as a matrix. It is square, unless `cols` says otherwise.
Matrix wrap(Problem& problem, void* array, std::optional<Index> cols = std::nullopt);

Methods host_methods();
Methods gpu_methods();
Methods toolkit_methods();
Methods general_methods();

}  // namespace tilesolve::bench
