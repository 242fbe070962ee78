#pragma once

#include <functional>

#include "apps/timed_run.hpp"

namespace tilesolve::app {

/// What differs among the solves by Cholesky, LU and QR.
struct SolveMethod {
  /// Sets X, and times that.
  std::function<void(const Matrix& b, const Matrix& x)> solve;
  /// The check.
  std::function<double(const Matrix& x, const Matrix& b)> ratio;
  /// Of X's rows and columns.
  Names names;
};

/// Loads B, solves, checks X and saves it. Throws Singular if X is not finite.
void solve_and_save(TimedRun& run, const GeneralMatrixFile& rhs, const SolveMethod& method);

/// Right-hand sides for a warm-up on the matrix `small`.
Matrix ones_for(TimedRun& run, const Matrix& small, const Matrix& b);

/// The flops of A X, as TimedRun::Work counts them.
double product_over_n3(const Matrix& a, const Matrix& x);

}  // namespace tilesolve::app
