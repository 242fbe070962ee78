#pragma once

#include <vector>

#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// Throws Singular as gels says. `factors` are those that gels leaves, and `lengths` are those of
/// the columns of A or, if it is wide, of its rows.
void require_full_rank(const Matrix& factors, const std::vector<double>& lengths);

}  // namespace tilesolve::detail
