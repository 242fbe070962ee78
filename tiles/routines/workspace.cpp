#include "tiles/routines/workspace.hpp"

#include <map>
#include <memory>
#include <tuple>

#include "tiles/runtime/internals.hpp"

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

}  // namespace tilesolve::detail
