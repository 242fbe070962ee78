#include "apps/timed_run.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "apps/pictures.hpp"
#include "apps/tuning.hpp"
#include "tiles/core/tuning.hpp"

namespace tilesolve::app {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Context start_context(const Options& options) {
  Context context(options.context);
  context.set_arithmetic(options.arithmetic);
  return context;
}

Matrix allocate_matrix(Context& context, Index rows, Index cols, Precision precision,
                       std::optional<Uplo> triangle, Index tile_size) {
  return triangle ? context.allocate_triangle(rows, precision, *triangle, tile_size)
                  : context.allocate(rows, cols, precision, tile_size);
}

// 0 leaves the choice to the context.
Index tile_size_for(Context context, const Options& options, Index rows, Index cols,
                    bool is_definite) {
  if (options.tile_size != 0) return options.tile_size;
  if (is_definite && !options.mixed)
    return detail::tuning::definite_tile_size(rows, context.backend(),
                                              options.context.device_memory.has_value());
  if (context.backend() != Backend::Starpu || rows == cols) return 0;
  // On a cluster one rank gathers a whole tile column, so an oblong matrix takes the smaller tiles
  // of its shorter side, unless they would be too many.
  Index size = context.allocate(std::min(rows, cols), 0, Precision::Double).tile_size();
  while ((rows / size + 1) * (cols / size + 1) > tuning::most_oblong_tiles) size *= 2;
  return size;
}

}  // namespace

double over_n3(const Matrix& a, double flops) {
  return flops / std::pow(std::max<Index>(a.cols(), 1), 3);
}

const Options& with_writable_files(const Options& options) {
  if (options.output) require_writable_matrix_file(*options.output);
  if (options.pivots) require_writable_matrix_file(*options.pivots);
  if (options.output && options.pivots &&
      weakly_canonical(absolute(*options.output)) == weakly_canonical(absolute(*options.pivots))) {
    throw InvalidArgument("--output and --pivots name the same file");
  }
  require_writable_pictures(options);
  return options;
}

TimedRun::TimedRun(const Options& its_options, Index rows, Index cols, Precision precision,
                   std::optional<Uplo> triangle)
    : options(its_options),
      context(start_context(options)),
      a(allocate_matrix(context, rows, cols, precision, triangle,
                        tile_size_for(context, options, rows, cols, triangle.has_value()))) {
  if (context.rank() == 0) std::fprintf(stderr, "Back end: %s\n", context.description().c_str());
  outcome.general = options.general;
  outcome.m = rows;
  outcome.n = cols;
  outcome.tile_size = a.tile_size();
  outcome.precision = precision;
  outcome.backend = context.backend();
  outcome.grid = context.grid();
  // Of the generated matrices only this one can be singular, and the others serve for timing.
  if (options.input || options.matrix == TestMatrix::Kind::Kernel)
    context.set_warning_handler([this](const Warning& warning) { outcome.doubt = warning; });
}

void TimedRun::warm_up(const Work& work) {
  if (options.repeat) {
    load();
    work.prepare();
    const ProgressBar bar = progress("Warming up", work.flops_over_n3);
    work.timed();
    stop_judging();
  } else if (context.backend() == Backend::Cuda) {
    const bool may_choose_residues = options.arithmetic == Arithmetic::Auto && !options.general;
    const auto [tiles, largest] = may_choose_residues ? tuning::warm_up_for_auto : tuning::warm_up;
    const Index scale = tuning::warm_up_scale(context.grid().rows * context.grid().cols);
    const Index n = std::min(
        {scale * tiles * std::min(a.tile_size(), largest), scale * largest, a.rows(), a.cols()});
    const Matrix small =
        n == a.rows() && n == a.cols()
            ? a
            : allocate_matrix(context, n, n, a.precision(), a.triangle(), a.tile_size());
    const TestMatrix source(TestMatrix::Kind::Hilbert);
    a.triangle() ? source.load(*a.triangle(), small) : source.load_columns(0, small);
    work.warm_up(small);
  }
}

void TimedRun::time(const Work& work) {
  warm_up(work);
  context.set_arithmetic(options.arithmetic);  // forgets what the warm-up used
  const Index runs = options.repeat.value_or(1);
  std::vector<double> times;
  for (Index run = 1; run <= runs; ++run) {
    load();
    work.prepare();
    context.wait();
    std::optional<Trace> trace;
    if (run == runs && wants_pictures(options)) trace.emplace(context);

    const Statistics before = context.statistics();
    const ProgressBar bar = progress(work.label, work.flops_over_n3);
    const auto start = std::chrono::steady_clock::now();
    work.timed();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());

    outcome.tasks = context.statistics().tasks - before.tasks;
    outcome.bytes_copied = context.statistics().bytes_copied - before.bytes_copied;
    if (trace) write_pictures(options, *trace, outputs);
  }
  outcome.routine = work.routine;
  outcome.flops = flops_in(work.flops_over_n3);
  outcome.seconds = median(times);
}

// A complex operation is four real ones.
double TimedRun::flops_in(double flops_over_n3) const {
  return flops_over_n3 * std::pow(a.cols(), 3) * (is_complex(a.precision()) ? 4 : 1);
}

ProgressBar TimedRun::progress(const char* label, double flops_over_n3) const {
  return {label, [this, start = context.completed_flops(),
                  total = std::max(flops_in(flops_over_n3), 1.0)] {
            return (context.completed_flops() - start) / total;
          }};
}

Matrix TimedRun::allocate(Index rows, Index cols) {
  return context.allocate(rows, cols, a.precision(), a.tile_size());
}

Matrix TimedRun::identity() {
  Matrix result = allocate(a.rows(), a.rows());
  laset(0, 1, result);
  return result;
}

}  // namespace tilesolve::app
