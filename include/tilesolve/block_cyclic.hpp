#pragma once

#include <span>

#include "tilesolve/context.hpp"

// The part of cluster.hpp that needs no MPI header.

namespace tilesolve {

/// How ranks fill a grid, as the letter that BLACS's gridinit takes says.
enum class GridOrder { RowMajor, ColumnMajor };

/// cluster_context, for a communicator's Fortran handle.
TILESOLVE_API Context cluster_context_from_fortran(int communicator, Grid grid,
                                                   GridOrder order = GridOrder::RowMajor);

/// wrap_block_cyclic, for an element type that is known only at run time.
TILESOLVE_API Matrix wrap_block_cyclic(const Context& context, void* local, Precision precision,
                                       std::span<const int, 9> descriptor);

/// A matrix in ScaLAPACK's layout, which is worked on in place. `local` is this rank's array in
/// host memory, and `descriptor` is what descinit fills. Blocks must be square, and become the
/// tiles. The grid is the context's, and the descriptor's BLACS context is ignored.
/// @param[in,out] local This rank's rows and columns, column-major. It must outlive the matrix.
template <Element T>
[[nodiscard]] Matrix wrap_block_cyclic(const Context& context, T* local,
                                       std::span<const int, 9> descriptor) {
  return wrap_block_cyclic(context, local, precision_of<T>, descriptor);
}

}  // namespace tilesolve
