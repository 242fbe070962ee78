#pragma once

#include "apps/general_run.hpp"
#include "apps/run.hpp"

// All but the last compute and check their result, and save it if the checks pass.

namespace tilesolve::app {

void run_invert(Run& run);
void run_factor(Run& run);
void run_solve(Run& run);

void run_invert(GeneralRun& run);
void run_factor(GeneralRun& run);
/// Also for least squares.
void run_solve(GeneralRun& run);

void print_devices(const Options& options);

}  // namespace tilesolve::app
