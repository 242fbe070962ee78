#pragma once

#include <mpi.h>

#include "tilesolve/block_cyclic.hpp"
#include "tilesolve/tilesolve.hpp"

// For MPI programs. Every rank makes the same calls, in the same order, and gets the same results
// and errors. A call returns with its work done, so the program may use MPI between calls.

namespace tilesolve {

/// The StarPU back end on the communicator's ranks, which must be as many as the grid has places.
/// MPI must have been started with MPI_THREAD_MULTIPLE.
inline Context cluster_context(MPI_Comm communicator, Grid grid,
                               GridOrder order = GridOrder::RowMajor) {
  return cluster_context_from_fortran(MPI_Comm_c2f(communicator), grid, order);
}

}  // namespace tilesolve
