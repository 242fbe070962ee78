#include "apps/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "apps/pictures.hpp"

namespace tilesolve::app {
namespace {

const Options& with_writable_files(const Options& options) {
  if (options.output) require_writable_matrix_file(*options.output);
  require_writable_pictures(options);
  return options;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Run::Run(const Options& its_options)
    : options(with_writable_files(its_options)),
      problem(options),
      uplo(options.of_inverse ? Uplo::Upper : options.uplo.value_or(Uplo::Lower)),
      context(options.context),
      a(context.allocate_triangle(problem.n, problem.precision, uplo, options.tile_size)) {
  fmt::print(stderr, "Back end: {}\n", context.description());
  outcome.n = problem.n;
  outcome.tile_size = a.tile_size();
  outcome.precision = problem.precision;
  outcome.backend = context.backend();
  outcome.grid = context.grid();
  if (!options.automatic_jitter) outcome.jitter = options.jitter;
}

void Run::load() {
  problem.source->load(uplo, a);
  if (!loaded_norm_ && options.rcond) loaded_norm_ = norm(Norm::One, uplo, a);
  context.wait();
}

Jitter Run::jitter() const {
  if (!options.automatic_jitter) return {};
  return added_jitter_ ? Jitter::fixed(*added_jitter_) : Jitter::automatic(*problem.source);
}

void Run::record_jitter(double added) {
  if (!options.automatic_jitter || added_jitter_) return;
  outcome.jitter = added_jitter_ = added;
  if (added != 0) jittered_ = problem.with_jitter(added);
}

Cholesky Run::factor_apart() {
  load();
  const ProgressBar bar =
      progress(options.rcond ? "Factoring for rcond" : "Factoring for the checks", 1.0 / 3);
  Cholesky factor = cholesky(a, uplo, jitter());
  record_jitter(factor.jitter());
  record_condition(factor);
  return factor;
}

void Run::record_condition(const Cholesky& factor) {
  if (options.rcond) outcome.rcond = factor.rcond(norm_of_a());
  if (checks()) outcome.scaled_rcond = factor.scaled_rcond();
}

void Run::warm_up(const Work& work) {
  if (options.repeat) {
    load();
    work.prepare();
    const ProgressBar bar = progress("Warming up", work.cubes);
    work.timed();
  } else if (context.backend() == Backend::Cuda) {
    constexpr Index largest = 8192;
    const Index n = std::min(5 * std::min(a.tile_size(), largest), largest);
    const Matrix small =
        n >= a.rows() ? a : context.allocate_triangle(n, a.precision(), uplo, a.tile_size());
    TestMatrix(TestMatrix::Kind::Hilbert).load(uplo, small);
    work.warm_up(small);
  }
}

void Run::time(const Work& work) {
  warm_up(work);
  const Index runs = options.repeat.value_or(1);
  std::vector<double> times;
  for (Index run = 1; run <= runs; ++run) {
    load();
    work.prepare();
    context.wait();
    std::optional<Trace> trace;
    if (run == runs && wants_pictures(options)) trace.emplace(context);

    const Statistics before = context.statistics();
    const ProgressBar bar = progress(work.label, work.cubes);
    const auto start = std::chrono::steady_clock::now();
    work.timed();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());

    outcome.tasks = context.statistics().tasks - before.tasks;
    outcome.bytes_copied = context.statistics().bytes_copied - before.bytes_copied;
    if (trace) write_pictures(options, *trace);
  }
  outcome.routine = work.routine;
  outcome.flops = flops_in(work.cubes);
  outcome.seconds = median(times);
}

// A complex operation is four real ones.
double Run::flops_in(double cubes) const {
  return cubes * std::pow(problem.n, 3) * (is_complex(problem.precision) ? 4 : 1);
}

ProgressBar Run::progress(const char* label, double cubes) const {
  return {label, [this, start = context.completed_flops(), total = std::max(flops_in(cubes), 1.0)] {
            return (context.completed_flops() - start) / total;
          }};
}

Matrix Run::allocate(Index rows, Index cols) {
  return context.allocate(rows, cols, a.precision(), a.tile_size());
}

}  // namespace tilesolve::app
