#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tilesolve/matrix.hpp"

// The vectors of an estimator, which works on them on the host and multiplies them on the devices.

namespace tilesolve::detail {

using Vector = std::vector<Scalar>;

/// The 2-norm.
double length_of(std::span<const Scalar> x);

/// Each entry times its weight. If X holds several columns, the weights may be those of one.
Vector weighted(std::span<const double> weights, Vector x);

/// Writes X into the columns, lets `change` work on those, and reads the result back.
Vector apply_on_device(const Matrix& columns, const Vector& x, const std::function<void()>& change);

}  // namespace tilesolve::detail
