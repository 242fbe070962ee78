#include "bindings/python/matrix_view.hpp"

#include <nanobind/stl/complex.h>

#include <complex>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::python {
namespace {

Precision precision_in(const Buffer& buffer) {
  const nanobind::dlpack::dtype type = buffer.dtype();
  if (type == nanobind::dtype<float>()) return Precision::Single;
  if (type == nanobind::dtype<double>()) return Precision::Double;
  if (type == nanobind::dtype<std::complex<float>>()) return Precision::ComplexSingle;
  if (type == nanobind::dtype<std::complex<double>>()) return Precision::ComplexDouble;
  throw InvalidArgument("the array is in none of LAPACK's four precisions");
}

}  // namespace

MatrixView::MatrixView(Buffer buffer, Index offset, Index ld, bool row_major)
    : buffer_(std::move(buffer)), offset_(offset), ld_(ld), row_major_(row_major) {}

Matrix MatrixView::whole(Context& context) const { return from(context, 0, 0); }

Matrix MatrixView::off_diagonal(Context& context, Uplo uplo) const {
  return uplo == Uplo::Lower ? from(context, 1, 0) : from(context, 0, 1);
}

Matrix MatrixView::from(Context& context, Index row, Index col) const {
  const auto rows = static_cast<Index>(buffer_.shape(buffer_.ndim() - 2)) - row - col;
  const auto cols = static_cast<Index>(buffer_.shape(buffer_.ndim() - 1)) - row - col;
  const Precision precision = precision_in(buffer_);
  const Index offset = offset_ + (row_major_ ? row * ld_ + col : row + col * ld_);
  // The Python side passes a read-only array only where it is just read.
  void* first = static_cast<std::byte*>(const_cast<void*>(buffer_.data())) +
                offset * static_cast<Index>(buffer_.itemsize());
  return row_major_ ? context.wrap_row_major(first, precision, rows, cols, ld_)
                    : context.wrap(first, precision, rows, cols, ld_);
}

}  // namespace tilesolve::python
