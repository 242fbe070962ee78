#pragma once

#include <memory>

#include "apps/problem.hpp"
#include "apps/timed_run.hpp"

namespace tilesolve::app {

/// A run on a positive definite matrix: how it is loaded and judged, with its jitter.
class Run final : public TimedRun {
 public:
  /// Refuses what it can before any long work.
  explicit Run(const Options& its_options);

  void load() override;
  /// What the library may add to that. Once it has found an amount, the same is used again.
  [[nodiscard]] Jitter jitter() const;
  void record_jitter(double added);
  /// The matrix that the result belongs to, for the checks.
  [[nodiscard]] const Source& judged() const { return jittered_ ? *jittered_ : *problem.source; }

  /// Loads and factors `a` outside the clock, and records its condition.
  Cholesky factor_apart();

  /// Known under --rcond.
  [[nodiscard]] double norm_of_a() const {
    return loaded_norm_.value_or(0) + added_jitter_.value_or(0);
  }
  /// For --rcond, and for the warning that goes with the checks.
  void record_condition(const Cholesky& factor);

  const Problem problem;
  const Uplo uplo;

 private:
  Run(const Options& its_options, Problem its_problem);

  std::optional<double> loaded_norm_;
  std::optional<double> added_jitter_;
  std::unique_ptr<Source> jittered_;
};

}  // namespace tilesolve::app
