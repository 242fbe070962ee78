#pragma once

#include "tiles/solvers/host_vector.hpp"

namespace tilesolve::detail {

/// A condition number from getrf's factors that the units of A's rows and columns do not change.
/// LU's rounding errors are about eps times E = R L S U T, for random diagonal R, S and T. This
/// estimates the typical size of the largest eigenvalue of inv(A) E, and is close if A is nearly
/// singular. The vector is then A's null vector, with each column's entry in that column's units.
Eigenpair estimate_lu_sensitivity(const Matrix& factors);

}  // namespace tilesolve::detail
