#pragma once

#include <vector>

#include "tiles/routines/reductions.hpp"
#include "tilesolve/matrix.hpp"

// Lower bounds on 1-norms, from a few products with vectors. They are mostly exact, and seldom
// off by more than a factor of 3. `factor` is a Cholesky factor of A.

namespace tilesolve::detail {

/// X = A X.
void multiply_by_factored(Uplo uplo, const Matrix& factor, const Matrix& x);

/// X = inv(op(L U)) X, with getrf's factors and without its swaps.
void solve_with_lu(Op op, const Matrix& factors, const Matrix& x);

/// |A|.
Wide estimate_factored_norm(Uplo uplo, const Matrix& factor);
/// The same, from getrf's factors. Its swaps do not change the 1-norm.
Wide estimate_lu_norm(const Matrix& factors);

/// |A| |inv(A)|, which is infinite or NaN if a solve overflows.
double estimate_condition(Uplo uplo, const Matrix& factor, Wide norm_of_a);
/// The same for A scaled to a unit diagonal.
double estimate_scaled_condition(Uplo uplo, const Matrix& factor);
/// The same as estimate_condition, from getrf's factors.
double estimate_lu_condition(const Matrix& factors, Wide norm_of_a);

/// An upper bound on the least singular value of R with its columns divided by their `lengths`. It
/// is close if that value stands apart. The triangle is R, or if it is lower, R^H.
double bound_least_singular_value(Uplo uplo, const Matrix& triangle, std::vector<double> lengths);

/// An estimate that has overflowed means singular.
constexpr double reciprocal_of(double condition) { return condition > 0 ? 1 / condition : 0; }

}  // namespace tilesolve::detail
