#pragma once

#include <functional>
#include <vector>

#include "tiles/core/call.hpp"
#include "tilesolve/source.hpp"

// What the checks have in common. New matrices are like the `model`.

namespace tilesolve::detail {

Matrix generated(const Matrix& model, Index rows, Index cols, const Pattern& pattern);
/// The identity's columns from `first` on, in the shape of `slab`.
Matrix columns_of_identity(Index first, const Matrix& slab);
/// A copy of some rows, which need not begin at the edge of a tile.
Matrix some_rows(const Matrix& b, Index first, Index count, Index tile_size);

/// An infinite norm must not make the ratio small, so it gives NaN.
double relative_to(double norm, double residual);
double largest_ratio(std::vector<double> residuals, const std::vector<double>& norms);
/// A relative residual, in units of sqrt(n) eps.
double in_roundoffs(double residual, Index n, const Matrix& model);

/// Loads A one slab at a time, and calls `visit(first_column, slab)`.
void for_each_slab(const GeneralSource& a, Index rows, Index cols, const Matrix& model,
                   const std::function<void(Index, const Matrix&)>& visit);

/// |residual| / (sqrt(N) |A^H| eps) for a square A, where `residual_of(first, slab)` gives the
/// norm of the rows of the residual that the slab's adjoint makes.
double scaled_residual(const GeneralSource& a, const Matrix& model,
                       const std::function<double(Index, const Matrix&)>& residual_of);
/// Of b - A^H x, where b is the pattern of signs.
double scaled_residual_of_solution(const GeneralSource& a, const Matrix& x);

}  // namespace tilesolve::detail
