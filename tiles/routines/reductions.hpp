#pragma once

#include <span>
#include <vector>

#include "tiles/core/flow.hpp"
#include "tilesolve/matrix.hpp"

// A value for each row or column of a matrix, brought to the host. Each call waits.

namespace tilesolve::detail {

/// For norms, which can overflow a double where no entry does.
using Wide = long double;

/// `seen` is all of A, or its transpose.
std::vector<double> reduced_rows(const RowFold& fold, Part part, const Matrix& a,
                                 const Block& seen);
/// Of the magnitudes. A triangle stands for a Hermitian matrix.
std::vector<Wide> row_sums(Part part, const Matrix& a, const Block& seen);
/// The 1-norm or the infinity norm.
Wide wide_norm(Norm kind, Part part, const Matrix& a);
/// Each column's largest magnitude, and its 2-norm.
std::vector<double> column_maxima(const Matrix& a);
std::vector<double> column_lengths(const Matrix& a);

/// The real parts.
std::vector<double> diagonal_of(Uplo uplo, const Matrix& a);

/// Of a matrix of any shape that stores every entry.
std::vector<Scalar> complex_diagonal_of(const Matrix& a);

/// Throws Singular unless these values, one for each row of an inverse, are finite.
void require_finite_inverse(std::span<const double> rows);

/// For when a solve has overflowed. It multiplies by the reciprocals of these entries, so a
/// subnormal one does that whatever the solution. Throws Singular if there is one.
void require_normal_diagonal(const Matrix& triangle);

/// NaN wins, and no values give 0.
double largest_of(std::span<const double> values);
Wide largest_of(std::span<const Wide> values);
/// The geometric mean of the least and the largest of some magnitudes.
double middle_of(std::span<const double> values);

}  // namespace tilesolve::detail
