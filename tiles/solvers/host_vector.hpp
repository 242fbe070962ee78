#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tiles/core/scalar.hpp"
#include "tilesolve/matrix.hpp"

// The vectors of an estimator, which works on them on the host and multiplies them on the devices.

namespace tilesolve::detail {

using Vector = std::vector<Scalar>;

struct Eigenpair {
  double value;
  Vector vector;
};

/// With mean 0 and variance 1, and the same in every run and on every rank.
std::vector<double> noise(Index count, unsigned seed);

/// The 2-norm.
double length_of(std::span<const Scalar> x);
Vector normalized(const Vector& x);
/// X holds columns of so many rows.
std::vector<double> row_lengths(const Vector& x, Index rows);

/// Each entry times its weight. If X holds several columns, the weights may be those of one.
Vector weighted(std::span<const double> weights, Vector x);

/// Writes X into the columns, lets `change` work on those, and reads the result back.
Vector apply_on_device(const Matrix& columns, const Vector& x, const std::function<void()>& change);

}  // namespace tilesolve::detail
