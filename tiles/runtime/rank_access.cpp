#include "tiles/runtime/rank_access.hpp"

#include "tiles/runtime/cluster_placer.hpp"
#include "tiles/runtime/internals.hpp"

namespace tilesolve::detail {

// A user's matrix is never row-major on a cluster, so what is stored is what is seen.
std::vector<View> own_views(const Matrix& matrix, Part part) {
  const Storage& storage = storage_of(matrix);
  const int rank = matrix.context().rank();
  std::vector<View> views;
  Block(storage).for_each_tile(part, [&](Index i, Index j) {
    if (storage.home(i, j).space == rank) views.push_back(storage.view(i, j, storage.home(i, j)));
  });
  return views;
}

std::string from_first_rank(const Context& context, std::string text) {
  Cluster& cluster = engine_of(context).on_cluster()->cluster();
  std::size_t size = 0;
  cluster.together([&] { size = text.size(); }, {});
  cluster.broadcast(std::as_writable_bytes(std::span(&size, 1)), 0);
  cluster.together([&] { text.resize(size); }, {});
  cluster.broadcast(std::as_writable_bytes(std::span(text)), 0);
  return text;
}

}  // namespace tilesolve::detail
