#pragma once

#include <dlfcn.h>

#include "tilesolve/types.hpp"

// A module shares private types with the library that loads it, so both must be of one build.

/// Like "0.1.0+3fa85f64b2c1", from cmake/build_id.cmake. Only the modules export theirs.
extern "C" TILESOLVE_API const char* const build_of_tilesolve;

namespace tilesolve::detail {

/// The build of a module that dlopen has loaded.
inline const char* build_of(void* module) {
  const auto* build = static_cast<const char* const*>(dlsym(module, "build_of_tilesolve"));
  return build != nullptr ? *build : "0.1.0 (unnamed)";
}

}  // namespace tilesolve::detail
