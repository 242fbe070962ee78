#pragma once

#include <utility>

#include "apps/problem.hpp"
#include "apps/timed_run.hpp"

namespace tilesolve::app {

/// A run on a matrix for LU or QR.
class GeneralRun final : public TimedRun {
 public:
  /// Refuses what it can before any long work.
  explicit GeneralRun(const Options& its_options)
      : GeneralRun(its_options, GeneralProblem(with_writable_files(its_options))) {}

  void load() override {
    source().load_columns(0, a);
    if (!norm_of_a && options.rcond) norm_of_a = norm(Norm::One, a);
    context.wait();
  }

  [[nodiscard]] const GeneralSource& source() const { return *problem.source; }
  [[nodiscard]] Pivoting pivoting() const {
    return options.no_pivoting ? Pivoting::None : Pivoting::Partial;
  }

  const GeneralProblem problem;
  /// Known under --rcond.
  std::optional<double> norm_of_a;

 private:
  GeneralRun(const Options& its_options, GeneralProblem its_problem)
      : TimedRun(its_options, its_problem.rows, its_problem.cols, its_problem.precision,
                 std::nullopt),
        problem(std::move(its_problem)) {}
};

}  // namespace tilesolve::app
