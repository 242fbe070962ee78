#pragma once

#include <initializer_list>
#include <vector>

#include "tiles/core/scalar.hpp"
#include "tilesolve/matrix.hpp"

// Checks on the arguments of routines. All throw InvalidArgument.

namespace tilesolve::detail {

/// The matrix is square, and stores that triangle.
void require_triangle(Uplo uplo, const Matrix& a);
/// The matrix stores all its entries.
void require_general(const Matrix& a);
void require_equal(const char* what, Index one, Index other);
/// A real matrix takes only real scalars.
void require_scalars(const Matrix& a, std::initializer_list<Scalar> scalars);

/// The operands of one routine, with one tile size. The last is the result, and is none of the
/// others. Wrapped arrays and single tiles are cut anew where that is needed; the routine then runs
/// to its end.
std::vector<Matrix> conformed(std::initializer_list<Matrix> operands);

}  // namespace tilesolve::detail
