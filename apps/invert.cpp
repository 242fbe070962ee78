#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "apps/commands.hpp"
#include "apps/tuning.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::app {
namespace {

struct Probe {
  Index row;
  double value;
};

// Entries of the inverse's diagonal by another route: solves with columns of I, evenly spread.
std::vector<Probe> solved_diagonal(Run& run, const Cholesky& factor, Index count) {
  const Index n = run.a.rows();
  const ProgressBar bar = run.progress("Checking", 2.0 * count / n);
  std::vector<Probe> probes;
  while (std::ssize(probes) < count) {
    const Index first = std::ssize(probes);
    const Matrix x = run.allocate(n, std::min<Index>(count - first, tuning::probes_per_solve));
    const auto row_of = [&](Index j) {
      return (first + j) * (n - 1) / std::max<Index>(count - 1, 1);
    };
    laset(0, 0, x);
    detail::with_element_type(x.precision(), [&]<class T>() {
      T entry = 1;
      for (Index j = 0; j < x.cols(); ++j) x.write(row_of(j), j, 1, 1, &entry, 1);
      factor.solve(x);
      for (Index j = 0; j < x.cols(); ++j) {
        x.read(row_of(j), j, 1, 1, &entry, 1);
        probes.push_back({row_of(j), std::real(entry)});
      }
    });
  }
  return probes;
}

// Both routes start from one factor, so they differ by eps times its condition number.
double diagonal_ratio(const Run& run, const std::vector<double>& diagonal,
                      const std::vector<Probe>& probes) {
  double ratio = 0;
  for (const auto& [row, value] : probes) {
    const double difference = std::abs(diagonal[row] / value - 1);
    if (difference > ratio || std::isnan(difference)) ratio = difference;
  }
  const double size = std::max<double>(run.a.rows(), 1);
  return ratio * std::sqrt(run.outcome.scaled_rcond.value_or(1) / size) /
         detail::unit_roundoff(run.a.precision());
}

void save_diagonal(Run& run, const std::vector<double>& diagonal) {
  const Index n = run.a.rows();
  const bool single = detail::is_single(run.a.precision());
  const Matrix column = run.context.allocate(n, 1, single ? Precision::Single : Precision::Double);
  detail::with_element_type(column.precision(), [&]<class T>() {
    const std::vector<T> values(diagonal.begin(), diagonal.end());
    column.write(0, 0, n, 1, values.data(), n);
  });
  Names names{.rows = run.problem.names.rows};
  if (!names.rows.empty()) names.cols = {"inverse_diagonal"};
  run.outputs.save_vector(*run.options.output, column, names);
}

// The timed flow overwrites its factor without a pause, so what needs one gets it here.
std::vector<Probe> examine_factor(Run& run) {
  const Options& options = run.options;
  if (!run.checks() && !options.rcond) return {};
  const Cholesky factor = run.factor_apart();
  if (options.check_solve) run.outcome.solve_ratio = solve_ratio(run.judged(), run.uplo, run.a);
  if (!options.diagonal || !options.check_inverse) return {};
  return solved_diagonal(
      run, factor,
      options.full_check ? run.a.rows() : std::min<Index>(run.a.rows(), tuning::diagonal_probes));
}

void invert_diagonal(Run& run, const std::vector<Probe>& probes) {
  std::vector<double> diagonal;
  run.time(
      {.label = "Inverting",
       .routine = "PDPOTRI",
       .flops_over_n3 = 2.0 / 3,
       .warm_up =
           [&](const Matrix& small) { diagonal = cholesky(small, run.uplo).inverse_diagonal(); },
       .timed =
           [&] {
             Cholesky factor = cholesky(run.a, run.uplo, run.jitter());
             run.record_jitter(factor.jitter());
             run.outcome.log_determinant = factor.log_determinant();
             diagonal = std::move(factor).inverse_diagonal();
           }});
  run.outcome.trace_of_inverse = std::reduce(diagonal.begin(), diagonal.end());
  if (run.options.check_inverse) run.outcome.inverse_ratio = diagonal_ratio(run, diagonal, probes);
  if (run.should_save()) save_diagonal(run, diagonal);
}

void invert_whole(Run& run) {
  run.time({.label = "Inverting",
            .routine = "PDPOTRI",
            .flops_over_n3 = 1,
            .warm_up = [&](const Matrix& small) { invert(small, run.uplo); },
            .timed =
                [&] {
                  const JitteredInversion found = invert(run.a, run.uplo, run.jitter());
                  run.record_jitter(found.jitter);
                  run.outcome.log_determinant = found.log_determinant;
                  run.outcome.trace_of_inverse = found.trace_of_inverse;
                }});
  if (run.options.check_inverse) {
    const ProgressBar bar = run.progress("Checking", 2);
    run.outcome.inverse_ratio = (run.options.full_check ? full_inverse_ratio : inverse_ratio)(
        run.judged(), run.uplo, run.a);
  }
  if (run.should_save())
    run.outputs.save_hermitian(*run.options.output, run.uplo, run.a, run.problem.names);
}

}  // namespace

void run_invert(Run& run) {
  const std::vector<Probe> probes = examine_factor(run);
  run.options.diagonal ? invert_diagonal(run, probes) : invert_whole(run);
}

}  // namespace tilesolve::app
