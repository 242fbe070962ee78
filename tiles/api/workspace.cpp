#include "tiles/api/workspace.hpp"

#include <map>
#include <memory>
#include <tuple>

#include "tiles/api/internals.hpp"

namespace tilesolve::detail {

algorithms::Workspace workspace_beside(const Matrix& model) {
  using Matrices = std::map<std::tuple<int, Index, Index>, Matrix>;
  return [model, matrices = std::make_shared<Matrices>()](int purpose, Index rows, Index cols) {
    const std::tuple key{purpose, rows, cols};
    if (!matrices->contains(key)) {
      matrices->emplace(key,
                        model.context().allocate(rows, cols, model.precision(), model.tile_size()));
    }
    return block_of(matrices->at(key));
  };
}

Matrix leading(const Matrix& matrix, Index rows, Index cols) {
  const MatrixState& state = Internals::state(matrix);
  const Storage& whole = *state.storage;
  auto part = std::make_shared<Storage>();
  static_cast<Layout&>(*part) = whole;
  part->rows = state.row_major ? cols : rows;
  part->cols = state.row_major ? rows : cols;
  part->panel_width = whole.panel_width;
  part->borrowed = whole.borrowed;
  Block(*part).for_each_tile(Part::Full,
                             [&](Index i, Index j) { part->homes.push_back(whole.home(i, j)); });
  return Internals::make_matrix(state.engine, part, state.row_major);
}

}  // namespace tilesolve::detail
