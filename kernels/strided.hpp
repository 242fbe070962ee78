#pragma once

#include "tiles/core/call.hpp"
#include "tilesolve/stack.hpp"

namespace tilesolve::detail {

/// What a triangle's diagonal entries stand for.
enum class Diagonal { plain, real, reciprocals, ones };

/// A matrix with any strides, so that transposed and reversed ones need no code of their own.
template <class T>
struct Strided {
  T* data;
  Index row_stride;
  Index col_stride;
  Index rows;
  int cols;

  constexpr T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  [[nodiscard]] constexpr Strided transposed() const {
    return {data, col_stride, row_stride, cols, static_cast<int>(rows)};
  }
  [[nodiscard]] constexpr Strided transposed_if(bool really) const {
    return really ? transposed() : *this;
  }
  [[nodiscard]] constexpr Strided with_rows_reversed() const {
    return {&(*this)(rows - 1, 0), -row_stride, col_stride, rows, cols};
  }
  [[nodiscard]] constexpr Strided with_cols_reversed() const {
    return {&(*this)(0, cols - 1), row_stride, -col_stride, rows, cols};
  }
  /// This turns an upper triangle into a lower one.
  [[nodiscard]] constexpr Strided backwards() const {
    return with_rows_reversed().with_cols_reversed();
  }

  /// Square (i, j) of those with this side. The last ones may be smaller.
  [[nodiscard]] constexpr Strided square(int side, Index i, int j) const {
    const Index height = rows - i * side;
    const int width = cols - j * side;
    return {&(*this)(i * side, j * side), row_stride, col_stride, height < side ? height : side,
            width < side ? width : side};
  }

  /// Whether a column's entries are closer together than a row's.
  [[nodiscard]] constexpr bool runs_down() const {
    return (row_stride < 0 ? -row_stride : row_stride) <=
           (col_stride < 0 ? -col_stride : col_stride);
  }
};

template <class T>
Strided<T> strided(const View& view) {
  return {view.as<T>(), 1, view.ld, view.rows, static_cast<int>(view.cols)};
}

template <class T>
constexpr Strided<T> matrix_of(const Stack& stack, Index matrix, Index rows, Index cols) {
  return {static_cast<T*>(stack.data) + matrix * stack.matrix_stride, stack.row_stride,
          stack.col_stride, rows, static_cast<int>(cols)};
}

}  // namespace tilesolve::detail
