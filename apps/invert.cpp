#include "apps/invert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "apps/pictures.hpp"

namespace tilesolve::app {
namespace {

struct Problem {
  std::unique_ptr<Source> source;
  Index n;
  Precision precision;
};

Problem define_problem(const Options& options) {
  if (!options.input) {
    return {std::make_unique<TestMatrix>(options.matrix, options.jitter), options.n,
            options.precision.value_or(Precision::Double)};
  }
  const MatrixFile file(*options.input, {.trust = options.uplo, .jitter = options.jitter});
  return {std::make_unique<MatrixFile>(file), file.size(),
          options.precision.value_or(file.precision())};
}

// A GPU's first calls make handles and load library code, which is set-up and not to be timed.
void load_gpu_code(const Matrix& a, Uplo uplo) {
  constexpr Index largest = 8192;
  const Index n = std::min(5 * std::min(a.tile_size(), largest), largest);
  const Matrix small =
      n >= a.rows() ? a : a.context().allocate_triangle(n, a.precision(), uplo, a.tile_size());
  TestMatrix(TestMatrix::Kind::Hilbert).load(uplo, small);
  invert(small, uplo);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void time_inversion(const Options& options, const Source& source, const Matrix& a, Uplo uplo,
                    Outcome& outcome) {
  Context context = a.context();
  const Index runs = options.repeat.value_or(1);
  if (options.repeat) {
    source.load(uplo, a);
    invert(a, uplo);
  }
  std::vector<double> times;
  for (Index run = 1; run <= runs; ++run) {
    source.load(uplo, a);
    context.wait();
    std::optional<Trace> trace;
    if (run == runs && wants_pictures(options)) trace.emplace(context);

    const Statistics before = context.statistics();
    const auto start = std::chrono::steady_clock::now();
    outcome.inversion = invert(a, uplo);
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());

    outcome.tasks = context.statistics().tasks - before.tasks;
    outcome.bytes_copied = context.statistics().bytes_copied - before.bytes_copied;
    if (trace) write_pictures(options, *trace);
  }
  outcome.seconds = median(times);
}

}  // namespace

Outcome run_inversion(const Options& options) {
  const auto [source, n, precision] = define_problem(options);
  if (options.output) require_writable_matrix_file(*options.output);
  require_writable_pictures(options);

  const Uplo uplo = options.uplo.value_or(Uplo::Lower);
  Context context(options.context);
  const Matrix a = context.allocate_triangle(n, precision, uplo, options.tile_size);
  fmt::print(stderr, "Back end: {}\n", context.description());

  Outcome outcome;
  outcome.n = n;
  outcome.tile_size = a.tile_size();
  outcome.precision = precision;
  outcome.backend = context.backend();
  outcome.grid = context.grid();
  try {
    if (options.check_solve) {
      // The timed flow overwrites its factor without a pause, so this one is made apart.
      source->load(uplo, a);
      cholesky(a, uplo);
      outcome.solve_ratio = solve_ratio(*source, uplo, a);
    }
    if (context.backend() == Backend::Cuda && !options.repeat) load_gpu_code(a, uplo);
    time_inversion(options, *source, a, uplo, outcome);
    if (options.check_inverse) {
      outcome.inverse_ratio =
          (options.full_check ? full_inverse_ratio : inverse_ratio)(*source, uplo, a);
    }
    if (options.output && !outcome.failed_check()) save_hermitian(*options.output, uplo, a);
  } catch (const NumericalError& error) {
    outcome.refusal = error;
  }
  outcome.peak_device_bytes = context.statistics().peak_device_bytes;
  return outcome;
}

}  // namespace tilesolve::app
