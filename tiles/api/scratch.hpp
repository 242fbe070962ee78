#pragma once

#include <span>
#include <vector>

#include "tiles/api/internals.hpp"

// Temporary matrices for the calls that are made of other calls, and vectors read back from them.

namespace tilesolve::detail {

/// With the model's context, precision, tile size and order.
Matrix alike(const Matrix& model, Index rows, Index cols);
Matrix triangle_like(Uplo uplo, const Matrix& model);
/// A column of doubles, with the model's context and tile size.
Matrix reals_for(const Matrix& model, Index count);
std::vector<double> values_of(const Matrix& reals);

Matrix copy_on_host(Uplo uplo, const Matrix& a);
/// For reading A again and again: a copy on the devices, if A is on the host and fits; else A.
Matrix near_the_devices(Uplo uplo, const Matrix& a);

/// Unlike lacpy, this checks nothing, and converts between precisions.
void convert(Part part, const Matrix& source, const Matrix& target);
void generate(const Pattern& pattern, Part part, const Matrix& a);

/// `seen` is all of A, or its transpose.
std::vector<double> reduced_rows(const RowFold& fold, Part part, const Matrix& a,
                                 const Block& seen);
/// The real parts.
std::vector<double> diagonal_of(Uplo uplo, const Matrix& a);

/// Of a matrix of any shape that stores every entry.
std::vector<Scalar> complex_diagonal_of(const Matrix& a);

/// Throws Singular unless these values, one for each row of an inverse, are finite.
void require_finite_inverse(std::span<const double> rows);

/// NaN wins, and no values give 0.
double largest_of(std::span<const double> values);

}  // namespace tilesolve::detail
