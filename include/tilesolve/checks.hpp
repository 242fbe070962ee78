#pragma once

#include "tilesolve/matrix.hpp"
#include "tilesolve/source.hpp"
#include "tilesolve/types.hpp"

// Scaled residuals, in infinity norms, with eps the unit roundoff. They run where the matrices
// are, and take A from its source a few columns at a time.

namespace tilesolve {

/// A result is good if its ratio is under 30. NaN is not.
constexpr bool ratio_passes(double ratio) { return ratio < 30; }

/// |v - A (X v)| / (sqrt(N) |A| |X| eps), the largest over a few vectors v of +1 and -1. O(N^2).
TILESOLVE_API double inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse);

/// |I - A X| / (sqrt(N) |A| |X| eps). O(N^3).
TILESOLVE_API double full_inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse);

/// Solves A x = b with potrf's factor, for b of +1 and -1, and gives
/// |b - A x| / (sqrt(N) |A| |x| eps). O(N^2).
TILESOLVE_API double solve_ratio(const Source& a, Uplo uplo, const Matrix& factor);

/// The same for a given X and B, and the largest over their columns.
TILESOLVE_API double solution_ratio(const Source& a, const Matrix& x, const Matrix& b);

/// inverse_ratio, of the X whose factor factor_of_inverse gave. |X| is estimated.
TILESOLVE_API double inverse_factor_ratio(const Source& a, Uplo uplo, const Matrix& factor);

}  // namespace tilesolve
