#pragma once

#include "apps/options.hpp"

namespace tilesolve::app {

/// Does what the command line says, and returns the exit status.
int run_program(Program program, int argc, const char* const* argv) noexcept;

}  // namespace tilesolve::app
