#pragma once

#include "apps/run.hpp"

// The first three compute and check their result, and save it if the checks pass.

namespace tilesolve::app {

void run_invert(Run& run);
void run_factor(Run& run);
void run_solve(Run& run);
void print_devices(const Options& options);

}  // namespace tilesolve::app
