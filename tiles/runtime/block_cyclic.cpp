#include "tilesolve/block_cyclic.hpp"

#include <fmt/format.h>

#include "tiles/runtime/cluster_placer.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve {

using namespace detail;

Context cluster_context_from_fortran(int communicator, Grid grid, GridOrder order) {
  return Internals::make_context(
      start_on_cluster({.backend = Backend::Starpu, .grid = grid}, communicator, order));
}

Matrix wrap_block_cyclic(const Context& context, void* local, Precision precision,
                         std::span<const int, 9> descriptor) {
  enum Field { type, blacs_context, rows, cols, block_rows, block_cols, first_row, first_col, ld };
  const ClusterPlacer* placer = engine_of(context).on_cluster();
  if (placer == nullptr) throw InvalidArgument("a block-cyclic matrix needs the StarPU back end");
  const Grid grid = context.grid();
  std::shared_ptr<Storage> storage;
  const auto borrow = [&] {
    if (descriptor[type] != 1)
      throw InvalidArgument("the descriptor is not that of a dense matrix, whose type is 1");
    if (descriptor[block_rows] != descriptor[block_cols] || descriptor[block_rows] < 1) {
      throw InvalidArgument(fmt::format("blocks must be square, and cannot be {} x {}",
                                        descriptor[block_rows], descriptor[block_cols]));
    }
    if (descriptor[first_row] < 0 || descriptor[first_row] >= grid.rows ||
        descriptor[first_col] < 0 || descriptor[first_col] >= grid.cols) {
      throw InvalidArgument(fmt::format("a {}x{} grid has no place ({}, {}) for the first block",
                                        grid.rows, grid.cols, descriptor[first_row],
                                        descriptor[first_col]));
    }
    const Layout layout =
        make_layout(engine_of(context), descriptor[rows], descriptor[cols],
                    to_element_type(precision), Part::Full, descriptor[block_rows]);
    storage = placer->borrow_block_cyclic(layout, local, descriptor[ld], descriptor[first_row],
                                          descriptor[first_col]);
  };
  placer->cluster().together(
      borrow, Signature().add({descriptor[rows], descriptor[cols], descriptor[block_rows],
                               descriptor[first_row], descriptor[first_col]}));
  return Internals::make_matrix(Internals::engine(context), storage);
}

}  // namespace tilesolve
