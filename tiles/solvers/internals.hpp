#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "tiles/solvers/dependence.hpp"
#include "tilesolve/cholesky.hpp"
#include "tilesolve/jitter.hpp"

namespace tilesolve::detail {

void add_to_diagonal(double amount, Uplo uplo, const Matrix& a);

/// A blocking potrf. It returns the logarithm of the determinant.
double factor_in_place(Uplo uplo, const Matrix& a);

/// Replaces B by the solution of op(L) X = B, where L is that triangle or its adjoint. It does not
/// wait.
void solve_with_lower(Uplo uplo, Op op, const Matrix& factor, const Matrix& b);

/// Access to the private members of Cholesky and Jitter.
struct SolverInternals {
  static Cholesky make_cholesky(Matrix factor, Uplo uplo, double log_determinant, double jitter) {
    return {std::move(factor), uplo, log_determinant, jitter};
  }

  static bool is_automatic(const Jitter& jitter) { return jitter.automatic_; }
  static double amount_of(const Jitter& jitter) { return jitter.amount_; }
  /// Overwrites A, and judges it by the diagonal that it had: an empty one, if nobody asks.
  using Attempt = std::function<std::optional<Dependence>(std::span<const double> diagonal)>;
  /// Adds the jitter to A and calls `attempt`. An automatic jitter grows for as long as that throws
  /// NotPositiveDefinite or finds a dependence; otherwise a dependence is warned of. Returns what
  /// was added.
  static double attempt_with(const Jitter& jitter, Uplo uplo, const Matrix& a,
                             const Attempt& attempt);
};

}  // namespace tilesolve::detail
