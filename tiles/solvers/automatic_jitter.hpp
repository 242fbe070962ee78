#pragma once

#include <optional>
#include <span>

#include "tiles/solvers/dependence.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

/// The amounts that an automatic jitter tries on one matrix, from 0 up.
class AutomaticJitter {
 public:
  AutomaticJitter(Precision precision, std::span<const double> diagonal);

  [[nodiscard]] double amount() const { return amount_; }
  /// Moves on to the next amount, if there is one.
  bool grow();

  /// Whether a try that has left the matrix so near to singular still counts as a success.
  [[nodiscard]] bool tolerates(const Dependence& dependence) const;
  /// What to say after a success, and after the last try has failed with `error`.
  [[nodiscard]] std::optional<Warning> warning() const;
  [[nodiscard]] NotPositiveDefinite last_error(const NotPositiveDefinite& error) const;

 private:
  double amount_ = 0;
  int next_exponent_;
  double mean_ = 0;
  double least_ = 0;
  Index column_of_least_ = 0;
};

}  // namespace tilesolve::detail
