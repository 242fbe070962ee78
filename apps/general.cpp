#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "apps/commands.hpp"
#include "apps/solve_driver.hpp"
#include "apps/tuning.hpp"
#include "tiles/core/flops.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::app {
namespace {

double lu_over_n3(const Matrix& a) { return over_n3(a, detail::flops_of_lu(a.rows(), a.cols())); }

void record_determinant(GeneralRun& run, const Lu& lu) {
  const Determinant determinant = lu.log_determinant();
  run.outcome.log_determinant = determinant.log_magnitude;
  run.outcome.determinant_sign = determinant.sign;
}

void record_rcond(GeneralRun& run, const Lu& lu) {
  if (run.norm_of_a) run.outcome.rcond = lu.rcond(*run.norm_of_a);
  if (run.checks()) run.outcome.scaled_rcond = lu.scaled_rcond();
}

std::complex<double> trace_of(const Matrix& a) {
  constexpr Index step = tuning::trace_square;
  std::complex<double> trace = 0;
  detail::with_element_type(a.precision(), [&]<class T>() {
    std::vector<T> square(step * step);
    for (Index first = 0; first < a.rows(); first += step) {
      const Index side = std::min(step, a.rows() - first);
      a.read(first, first, side, side, square.data(), step);
      for (Index i = 0; i < side; ++i) trace += square[i + i * step];
    }
  });
  return trace;
}

double ratio_of_factors(GeneralRun& run, const std::vector<Index>& ipiv) {
  if (!run.options.full_check) return lu_ratio(run.source(), run.a, ipiv);
  const ProgressBar bar = run.progress("Checking", 4);
  const Matrix x = run.identity();
  getrs(Op::NoTrans, run.a, ipiv, x);
  return general_solution_ratio(run.source(), x, run.identity());
}

void save_pivots(GeneralRun& run, const std::vector<Index>& ipiv) {
  const std::vector<double> values(ipiv.begin(), ipiv.end());
  const Matrix column = run.context.allocate(std::ssize(ipiv), 1, Precision::Double);
  column.write(0, 0, column.rows(), 1, values.data(), column.rows());
  run.outputs.save_vector(*run.options.pivots, column);
}

void solve_by_lu(GeneralRun& run, const Matrix& b, const Matrix& x) {
  std::optional<Lu> lu;
  run.time(
      {.label = "Solving",
       .routine = "PDGESV",
       .flops_over_n3 = lu_over_n3(run.a) + product_over_n3(run.a, x),
       .warm_up =
           [&](const Matrix& small) { Lu(small, run.pivoting()).solve(ones_for(run, small, b)); },
       .timed = [&] { lu.emplace(run.a, run.pivoting()).solve(x); },
       .prepare = [&] { lacpy(b, x); }});
  record_determinant(run, *lu);
  record_rcond(run, *lu);
}

void solve_by_qr(GeneralRun& run, const Matrix& b, const Matrix& x) {
  std::vector<double> lengths;
  run.time({.label = "Solving",
            .routine = "PDGELS",
            .flops_over_n3 = 2 * lu_over_n3(run.a) + 2 * product_over_n3(run.a, x),
            .warm_up =
                [&](const Matrix& small) {
                  gels(small, ones_for(run, small, b), ones_for(run, small, b));
                },
            .timed = [&] { lengths = gels(run.a, b, x); }});
  run.outcome.residual_norm =
      std::accumulate(lengths.begin(), lengths.end(), 0.0,
                      [](double sum, double length) { return std::hypot(sum, length); });
}

}  // namespace

void run_invert(GeneralRun& run) {
  // The timed work overwrites its factors without a pause.
  if (run.checks() || run.options.rcond) {
    run.load();
    const ProgressBar bar = run.progress(
        run.options.rcond ? "Factoring for rcond" : "Factoring for the checks", lu_over_n3(run.a));
    const Lu lu(run.a, run.pivoting());
    run.stop_judging();
    record_rcond(run, lu);
    if (run.options.check_solve) run.outcome.solve_ratio = lu_ratio(run.source(), run.a, lu.ipiv());
  }
  run.time({.label = "Inverting",
            .routine = "PDGETRI",
            .flops_over_n3 = 2,
            .warm_up = [&](const Matrix& small) { Lu(small, run.pivoting()).inverse(); },
            .timed =
                [&] {
                  Lu lu(run.a, run.pivoting());
                  record_determinant(run, lu);
                  std::move(lu).inverse();
                }});
  run.outcome.trace_of_inverse = trace_of(run.a);
  if (run.options.check_inverse) {
    const ProgressBar bar = run.progress("Checking", 2);
    run.outcome.inverse_ratio =
        (run.options.full_check ? full_general_inverse_ratio : general_inverse_ratio)(run.source(),
                                                                                      run.a);
  }
  const Names& names = run.problem.names;
  if (run.should_save())
    run.outputs.save(*run.options.output, run.a, {.rows = names.cols, .cols = names.rows});
}

void run_factor(GeneralRun& run) {
  const Options& options = run.options;
  std::optional<Lu> lu;
  std::vector<Index> ipiv(std::min(run.a.rows(), run.a.cols()));
  run.time({.label = "Factoring",
            .routine = "PDGETRF",
            .flops_over_n3 = lu_over_n3(run.a),
            .warm_up = [&](const Matrix& small) { const Lu unused(small, run.pivoting()); },
            .timed =
                [&] {
                  if (run.a.rows() != run.a.cols()) return getrf(run.a, ipiv, run.pivoting());
                  ipiv = lu.emplace(run.a, run.pivoting()).ipiv();
                }});
  if (lu) {
    record_determinant(run, *lu);
    record_rcond(run, *lu);
  }
  run.outcome.ipiv = ipiv;
  if (options.check_solve) run.outcome.solve_ratio = ratio_of_factors(run, ipiv);
  if (run.outcome.failed_check()) return;
  if (options.output) run.outputs.save(*options.output, run.a, {.cols = run.problem.names.cols});
  if (options.pivots) save_pivots(run, ipiv);
  const auto is_swap = [row = Index{0}](Index pivot) mutable { return pivot != ++row; };
  run.outcome.swaps_unsaved =
      options.output && !options.pivots && !options.json && std::ranges::any_of(ipiv, is_swap);
}

void run_solve(GeneralRun& run) {
  const bool by_qr = run.options.command == Command::LeastSquares;
  solve_and_save(
      run, *run.problem.rhs,
      {.solve = std::bind_front(by_qr ? solve_by_qr : solve_by_lu, std::ref(run)),
       .ratio = std::bind_front(by_qr ? least_squares_ratio : general_solution_ratio,
                                std::cref(run.source())),
       // X has a row for each of A's columns.
       .names = {.rows = run.problem.names.cols, .cols = run.problem.rhs->names().cols}});
}

}  // namespace tilesolve::app
