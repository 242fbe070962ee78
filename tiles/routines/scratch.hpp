#pragma once

#include <vector>

#include "tiles/runtime/internals.hpp"

// Temporary matrices, for the calls that are made of other calls.

namespace tilesolve::detail {

/// With the model's context, precision, tile size and order.
Matrix allocate_like(const Matrix& model, Index rows, Index cols);
Matrix allocate_triangle_like(Uplo uplo, const Matrix& model);
Matrix allocate_triangle_like(Uplo uplo, const Matrix& model, Index n);
/// A column of doubles, with the model's context and tile size.
Matrix allocate_reals(const Matrix& model, Index count);
std::vector<double> values_of(const Matrix& reals);

Matrix copy_on_host(Uplo uplo, const Matrix& a);
/// For reading A again and again: a copy on the devices, if A is on the host and fits; else A.
Matrix on_devices_if_it_fits(Uplo uplo, const Matrix& a);

/// Unlike lacpy, this checks nothing, and converts between precisions.
void convert(Part part, const Matrix& source, const Matrix& target);
void generate(const Pattern& pattern, Part part, const Matrix& a);

}  // namespace tilesolve::detail
