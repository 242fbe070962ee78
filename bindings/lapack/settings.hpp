#pragma once

#include <optional>

#include "tilesolve/context.hpp"

namespace tilesolve::lapack {

struct Settings {
  std::optional<int> min_n;
  int tile_size = 0;
  Backend backend = Backend::Auto;
  bool verbose = false;
};

/// From the environment, at the first call. A bad value is reported and ignored.
const Settings& settings();

}  // namespace tilesolve::lapack
