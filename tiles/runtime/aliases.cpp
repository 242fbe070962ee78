#include "tiles/runtime/aliases.hpp"

#include <memory>

#include "tiles/runtime/internals.hpp"

namespace tilesolve::detail {
namespace {

Matrix alias_of(const Matrix& matrix, Index rows, Index cols, Index span) {
  const MatrixState& state = Internals::state(matrix);
  const Storage& original = *state.storage;
  auto alias = std::make_shared<Storage>();
  static_cast<Layout&>(*alias) = original;
  alias->rows = state.row_major ? cols : rows;
  alias->cols = state.row_major ? rows : cols;
  alias->tile_size *= span;
  alias->slab_width = ceil_div(original.slab_width, span);
  alias->borrowed = original.borrowed;
  alias->devices = original.devices;
  Block(*alias).for_each_tile(Part::Full, [&](Index i, Index j) {
    alias->homes.push_back(original.home(i * span, j * span));
  });
  return Internals::make_matrix(state.engine, alias, state.row_major);
}

}  // namespace

Matrix leading(const Matrix& matrix, Index rows, Index cols) {
  return alias_of(matrix, rows, cols, 1);
}

Matrix coarsened(const Matrix& matrix, Index span) {
  return alias_of(matrix, matrix.rows(), matrix.cols(), span);
}

}  // namespace tilesolve::detail
