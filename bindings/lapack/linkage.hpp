#pragma once

#include "bindings/lapack/request.hpp"
#include "bindings/lapack/worker.hpp"

// What the layer finds in the process at run time.

namespace tilesolve::lapack {

/// The routine that the program would have called without us, or null if there is no LAPACK.
void* system_routine(const Request& request);

/// Calls the program's xerbla_, which may not return.
void report_bad_argument(const Request& request, int position);

/// Null if the module does not load, or in a forked child, where neither CUDA nor OpenMP works.
decltype(&tilesolve_lapack_work) find_worker();

}  // namespace tilesolve::lapack
