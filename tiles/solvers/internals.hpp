#pragma once

#include <functional>
#include <utility>

#include "tilesolve/cholesky.hpp"
#include "tilesolve/jitter.hpp"

namespace tilesolve::detail {

/// Access to the private members of Cholesky and Jitter.
struct SolverInternals {
  static Cholesky make_cholesky(Matrix factor, Uplo uplo, double log_determinant, double jitter) {
    return {std::move(factor), uplo, log_determinant, jitter};
  }

  static bool is_automatic(const Jitter& jitter) { return jitter.automatic_; }
  /// Adds the jitter to A and calls `attempt`, again and again if the jitter is automatic and that
  /// throws NotPositiveDefinite. Returns what was added.
  static double attempt_with(const Jitter& jitter, Uplo uplo, const Matrix& a,
                             const std::function<void()>& attempt);
};

}  // namespace tilesolve::detail
