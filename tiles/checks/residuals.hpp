#pragma once

#include <functional>
#include <vector>

#include "tiles/core/call.hpp"
#include "tiles/routines/reductions.hpp"
#include "tilesolve/source.hpp"

// What the checks have in common. New matrices are like the `model`. Vectors are scaled by powers
// of two, which changes no ratio, so that they and their products with A keep clear of overflow and
// underflow.

namespace tilesolve::detail {

/// Entries of +1 and -1, times the scale.
Matrix probes(const Matrix& model, Index rows, Index cols, double scale);
/// The scale of probes that are multiplied by a matrix with this norm.
double probe_scale(Wide norm);
/// A copy, with each column times its scale.
Matrix with_scaled_columns(const Matrix& a, const std::vector<double>& scales);

struct System {
  Matrix x;
  Matrix b;
};
/// X and B, or if their scale is extreme, copies in which |x| |b| is near 1 for each column.
System balanced(const Matrix& x, const Matrix& b);

/// The identity's columns from `first` on, in the shape of `slab`.
Matrix columns_of_identity(Index first, const Matrix& slab);
/// A copy of some rows, which need not begin at the edge of a tile.
Matrix some_rows(const Matrix& b, Index first, Index count, Index tile_size);

/// 0 for no residual, and otherwise NaN for a norm that is not finite.
Wide ratio_of(Wide residual, Wide norm);
Wide largest_ratio(const std::vector<double>& residuals, const std::vector<double>& norms);
/// A relative residual, in units of sqrt(n) eps.
double in_roundoffs(Wide residual, Index n, const Matrix& model);

/// Loads A one slab at a time, and calls `visit(first_column, slab)`.
void for_each_slab(const GeneralSource& a, Index rows, Index cols, const Matrix& model,
                   const std::function<void(Index, const Matrix&)>& visit);

/// |residual| / (sqrt(N) |A^H| x_norm eps) for a square A, where `residual_of(first, slab)` gives
/// the norm of the rows of the residual that the slab's adjoint makes.
double scaled_residual(const GeneralSource& a, const Matrix& model, Wide x_norm,
                       const std::function<Wide(Index, const Matrix&)>& residual_of);
/// Of b - A^H x, where b holds the probes of that scale.
double scaled_residual_of_solution(const GeneralSource& a, const Matrix& x, Wide x_norm,
                                   double scale);

}  // namespace tilesolve::detail
