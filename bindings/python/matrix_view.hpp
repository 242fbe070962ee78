#pragma once

#include <nanobind/ndarray.h>

#include "tilesolve/context.hpp"

namespace tilesolve::python {

/// An array that came through DLPack, and that lives as long as this does.
using Buffer = nanobind::ndarray<nanobind::ro>;

/// One of the matrices in a buffer's last two dimensions.
class MatrixView {
 public:
  /// `offset` and `ld` count entries.
  MatrixView(Buffer buffer, Index offset, Index ld, bool row_major);

  [[nodiscard]] Matrix whole(Context& context) const;

  /// The square of one order less whose triangle is this matrix's, without the diagonal.
  [[nodiscard]] Matrix off_diagonal(Context& context, Uplo uplo) const;

 private:
  Matrix from(Context& context, Index row, Index col) const;

  Buffer buffer_;
  Index offset_;
  Index ld_;
  bool row_major_;
};

}  // namespace tilesolve::python
