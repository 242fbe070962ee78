#pragma once

#include "tiles/io/patch.hpp"
#include "tilesolve/matrix.hpp"

namespace tilesolve::io {

/// `patch` goes to the columns `shift` further left.
template <Element T>
void write_patch(const Patch<T>& patch, const Matrix& to, Index shift = 0) {
  if (patch.empty()) return;
  to.write(patch.rows.begin, patch.cols.begin - shift, patch.rows.size(), patch.cols.size(),
           patch.data, patch.ld);
}

template <Element T>
void read_patch(const Matrix& from, const Patch<T>& patch) {
  if (patch.empty()) return;
  from.read(patch.rows.begin, patch.cols.begin, patch.rows.size(), patch.cols.size(), patch.data,
            patch.ld);
}

}  // namespace tilesolve::io
