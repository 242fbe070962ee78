#pragma once

#include <string>

namespace tilesolve::detail {

/// Lines for a bug report: the build, the driver and its cards, and the libraries that are loaded.
std::string inventory();

}  // namespace tilesolve::detail
