#pragma once

#include <functional>
#include <memory>

#include "apps/outcome.hpp"
#include "apps/problem.hpp"
#include "apps/progress_bar.hpp"

namespace tilesolve::app {

/// What the subcommands share: the matrix on its devices, and how it is loaded, timed and judged.
class Run {
 public:
  /// Refuses what it can before any long work.
  explicit Run(const Options& its_options);

  /// Sets `a` to the problem's matrix.
  void load();
  /// What the library may add to that. Once it has found an amount, the same is used again.
  [[nodiscard]] Jitter jitter() const;
  void record_jitter(double added);
  /// The matrix that the result belongs to, for the checks.
  [[nodiscard]] const Source& judged() const { return jittered_ ? *jittered_ : *problem.source; }

  /// Loads and factors `a` outside the clock, and records its condition.
  Cholesky factor_apart();

  [[nodiscard]] bool checks() const { return options.check_inverse || options.check_solve; }
  /// Known under --rcond.
  [[nodiscard]] double norm_of_a() const {
    return loaded_norm_.value_or(0) + added_jitter_.value_or(0);
  }
  /// For --rcond, and for the warning that goes with the checks.
  void record_condition(const Cholesky& factor);

  struct Work {
    const char* label;
    const char* routine;
    /// Real or complex, in multiples of N^3.
    double cubes;
    /// The same calls on a matrix of no interest. A GPU's first calls make handles and load code.
    std::function<void(const Matrix&)> warm_up;
    std::function<void()> timed;
    std::function<void()> prepare = [] {};
  };
  /// Loads `a` and does the work, as often as the options say.
  void time(const Work& work);

  [[nodiscard]] ProgressBar progress(const char* label, double cubes) const;
  [[nodiscard]] Matrix allocate(Index rows, Index cols);
  [[nodiscard]] bool should_save() const { return options.output && !outcome.failed_check(); }

  const Options& options;
  const Problem problem;
  const Uplo uplo;
  Context context;
  const Matrix a;
  Outcome outcome;

 private:
  [[nodiscard]] double flops_in(double cubes) const;
  void warm_up(const Work& work);

  std::optional<double> loaded_norm_;
  std::optional<double> added_jitter_;
  std::unique_ptr<Source> jittered_;
};

}  // namespace tilesolve::app
