#include "bindings/python/matrix_view.hpp"

#include <nanobind/stl/complex.h>

#include <complex>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::python {

MatrixView::MatrixView(Buffer buffer, Index offset, Index ld, bool row_major)
    : buffer_(std::move(buffer)), offset_(offset), ld_(ld), row_major_(row_major) {}

Matrix MatrixView::whole(Context& context) const { return from(context, 0, 0); }

Matrix MatrixView::off_diagonal(Context& context, Uplo uplo) const {
  return uplo == Uplo::Lower ? from(context, 1, 0) : from(context, 0, 1);
}

Matrix MatrixView::from(Context& context, Index row, Index col) const {
  const auto rows = static_cast<Index>(buffer_.shape(buffer_.ndim() - 2)) - row - col;
  const auto cols = static_cast<Index>(buffer_.shape(buffer_.ndim() - 1)) - row - col;
  const auto wrap = [&]<class T>(T /*entry*/) {
    // The Python side passes a read-only array only where it is just read.
    T* first = static_cast<T*>(const_cast<void*>(buffer_.data())) + offset_;
    return row_major_ ? context.wrap_row_major(first + row * ld_ + col, rows, cols, ld_)
                      : context.wrap(first + row + col * ld_, rows, cols, ld_);
  };
  const nanobind::dlpack::dtype type = buffer_.dtype();
  if (type == nanobind::dtype<float>()) return wrap(float{});
  if (type == nanobind::dtype<double>()) return wrap(double{});
  if (type == nanobind::dtype<std::complex<float>>()) return wrap(std::complex<float>{});
  if (type == nanobind::dtype<std::complex<double>>()) return wrap(std::complex<double>{});
  throw InvalidArgument("the array is in none of LAPACK's four precisions");
}

}  // namespace tilesolve::python
