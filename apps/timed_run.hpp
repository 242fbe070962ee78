#pragma once

#include <functional>
#include <optional>

#include "apps/options.hpp"
#include "apps/outcome.hpp"
#include "apps/progress_bar.hpp"

namespace tilesolve::app {

/// Throws InvalidArgument now, rather than after the work, if a result cannot be written.
const Options& with_writable_files(const Options& options);

/// Flops as a multiple of N^3, where A has N columns.
double over_n3(const Matrix& a, double flops);

/// What all the subcommands share: a matrix on its devices, and how work on it is timed.
class TimedRun {
 public:
  virtual ~TimedRun() = default;

  /// Sets `a` to the problem's matrix.
  virtual void load() = 0;

  struct Work {
    const char* label;
    const char* routine;
    /// Real or complex, in multiples of N^3.
    double flops_over_n3;
    /// The same calls on a matrix of no interest. A GPU's first calls make handles and load code.
    std::function<void(const Matrix&)> warm_up;
    std::function<void()> timed;
    std::function<void()> prepare = [] {};
  };
  /// Loads `a` and does the work, as often as the options say.
  void time(const Work& work);
  /// For when the matrix has been factored once, and so has had any warning.
  void stop_judging() { context.set_warning_handler({}); }

  [[nodiscard]] ProgressBar progress(const char* label, double flops_over_n3) const;
  [[nodiscard]] Matrix allocate(Index rows, Index cols);
  [[nodiscard]] Matrix identity();
  [[nodiscard]] bool checks() const { return options.check_inverse || options.check_solve; }
  [[nodiscard]] bool should_save() const { return options.output && !outcome.failed_check(); }

  const Options& options;
  Context context;
  const Matrix a;
  Outcome outcome;
  OutputFiles outputs;

 protected:
  /// `a` stores only the `triangle`, if one is given.
  TimedRun(const Options& its_options, Index rows, Index cols, Precision precision,
           std::optional<Uplo> triangle);

 private:
  [[nodiscard]] double flops_in(double flops_over_n3) const;
  void warm_up(const Work& work);
};

}  // namespace tilesolve::app
