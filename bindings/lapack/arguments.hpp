#pragma once

#include "bindings/lapack/request.hpp"

namespace tilesolve::lapack {

/// The position that the reference LAPACK would report, counted from 1, or 0 if all are good.
int first_bad_argument(const Request& request);

}  // namespace tilesolve::lapack
