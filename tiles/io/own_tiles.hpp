#pragma once

#include <optional>
#include <vector>

#include "tiles/io/patch.hpp"
#include "tiles/runtime/rank_access.hpp"

namespace tilesolve::io {

inline bool is_on_cluster(const Matrix& a) { return a.context().backend() == Backend::Starpu; }

/// This rank's tiles of a matrix on a cluster, or of one triangle of it.
template <Element T>
std::vector<Patch<T>> own_tiles(const Matrix& a, std::optional<Uplo> uplo) {
  std::vector<Patch<T>> tiles;
  for (const auto& view :
       detail::own_views(a, uplo ? detail::part_of(*uplo) : detail::Part::Full)) {
    tiles.push_back({view.template as<T>(),
                     view.ld,
                     {view.first_row, view.first_row + view.rows},
                     {view.first_col, view.first_col + view.cols}});
  }
  return tiles;
}

}  // namespace tilesolve::io
