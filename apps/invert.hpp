#pragma once

#include "apps/options.hpp"
#include "apps/outcome.hpp"

namespace tilesolve::app {

/// Loads, inverts and checks the matrix, and saves the result if the checks pass.
Outcome run_inversion(const Options& options);

}  // namespace tilesolve::app
