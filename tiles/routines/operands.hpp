#pragma once

#include <initializer_list>
#include <vector>

#include "tiles/core/call.hpp"
#include "tilesolve/matrix.hpp"

// Checks on the arguments of routines. All throw InvalidArgument.

namespace tilesolve::detail {

/// The matrix is square, and stores that triangle.
void require_triangle(Uplo uplo, const Matrix& a);
/// The matrix, of any shape, stores that part.
void require_part(Part part, const Matrix& a);
/// The matrix stores all its entries.
void require_general(const Matrix& a);
/// It is square, too.
void require_square(const Matrix& a);
void require_equal(const char* what, Index one, Index other);
void require_same_shape(const Matrix& one, const Matrix& other);
/// B stores all its entries, and the square matrix can multiply it from that side.
void require_side(Side side, const Matrix& square, const Matrix& b);
void require_norm(double norm_of_a);
/// A real matrix takes only real scalars.
void require_scalars(const Matrix& a, std::initializer_list<Scalar> scalars);

/// Whether both wrap one array in the same way.
bool is_same_array(const Matrix& one, const Matrix& other);

/// The operands of one routine, with one tile size. The last is the result, and is none of the
/// others. Wrapped arrays and single tiles are cut anew where that is needed; the routine then runs
/// to its end.
std::vector<Matrix> conformed(const std::vector<Matrix>& operands);

}  // namespace tilesolve::detail
