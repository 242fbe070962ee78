#pragma once

#include "tiles/core/call.hpp"

namespace tilesolve::detail::host {

/// Runs one kernel on the calling thread. It cannot fail, so no kernel may allocate.
void run(const Call& call) noexcept;

/// Its name, version and chosen kernels.
const char* describe_blas();

/// While one of these exists, BLAS starts no threads of its own: the tasks are the parallelism.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
};

}  // namespace tilesolve::detail::host
