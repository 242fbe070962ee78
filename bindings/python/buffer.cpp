#include "bindings/python/buffer.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::python {
namespace {

constexpr Index longest_stride = std::numeric_limits<int>::max() - 15;  // BLAS's integers

Precision precision_in(const Imported& array) {
  const nanobind::dlpack::dtype type = array.dtype();
  if (type == nanobind::dtype<float>()) return Precision::Single;
  if (type == nanobind::dtype<double>()) return Precision::Double;
  if (type == nanobind::dtype<std::complex<float>>()) return Precision::ComplexSingle;
  if (type == nanobind::dtype<std::complex<double>>()) return Precision::ComplexDouble;
  throw InvalidArgument("the array is in none of LAPACK's four precisions");
}

}  // namespace

Matrix MatrixView::whole(Context& context) const {
  const auto rows = static_cast<Index>(array.shape(array.ndim() - 2));
  const auto cols = static_cast<Index>(array.shape(array.ndim() - 1));
  const Precision precision = precision_in(array);
  return place.row_stride == 1
             ? context.wrap(place.data, precision, rows, cols, place.col_stride)
             : context.wrap_row_major(place.data, precision, rows, cols, place.row_stride);
}

Buffer::Buffer(Imported array) : array_(std::move(array)) {
  if (axes() < 2 || array_.size() == 0) throw InvalidArgument("the array holds no matrix");
  first_ = find_first();
  matrix_stride_ = find_matrix_stride();
}

// The Python side passes a read-only array only where it is just read.
std::optional<Stack> Buffer::find_first() const {
  for (const int along : {-2, -1}) {
    const int across = -3 - along;
    const Index ld = size(across) == 1 ? size(along) : stride(across);
    if ((stride(along) == 1 || size(along) == 1) && size(along) <= ld && ld <= longest_stride)
      return (along == -2 ? Stack::column_major : Stack::row_major)(array_.data(), ld, 0);
  }
  return std::nullopt;
}

std::optional<Index> Buffer::find_matrix_stride() const {
  Index step = 0;
  Index passed = 1;
  for (int number = axes() - 3; number >= 0; passed *= size(number--)) {
    if (passed == 1) step = stride(number);
    if (size(number) > 1 && stride(number) != step * passed) return std::nullopt;
  }
  return step;
}

Precision Buffer::precision() const { return precision_in(array_); }

bool Buffer::is_column_major() const {
  return first_ && first_->row_stride == 1 && std::min(rows(), cols()) > 1;
}

bool Buffer::repeats() const {
  std::vector<std::pair<Index, Index>> steps;
  for (int number = 0; number < axes(); ++number) {
    if (size(number) > 1) steps.emplace_back(std::abs(stride(number)), size(number));
  }
  std::ranges::sort(steps);
  Index reach = 0;
  for (const auto& [step, length] : steps) {
    if (step <= reach) return true;
    reach += (length - 1) * step;
  }
  return false;
}

std::pair<std::uintptr_t, std::uintptr_t> Buffer::addresses() const {
  auto first = reinterpret_cast<std::uintptr_t>(array_.data());
  std::uintptr_t end = first + array_.itemsize();
  for (int number = 0; number < axes(); ++number) {
    const Index reach = (size(number) - 1) * stride(number) * static_cast<Index>(array_.itemsize());
    (reach < 0 ? first : end) += reach;
  }
  return {first, end};
}

Stack Buffer::stack() const {
  if (!first_ || !matrix_stride_) throw Error("the array's matrices are not at regular distances");
  return {first_->data, first_->row_stride, first_->col_stride, *matrix_stride_};
}

MatrixView Buffer::matrix(const std::vector<Index>& index) const {
  if (!first_) throw Error("the array is laid out in neither rows nor columns");
  Index offset = 0;
  for (int number = 0; number < axes() - 2; ++number) offset += index.at(number) * stride(number);
  Stack place = *first_;
  place.data = static_cast<std::byte*>(place.data) + offset * static_cast<Index>(array_.itemsize());
  return {array_, place};
}

void bind_buffer(nanobind::module_& module) {
  nanobind::class_<MatrixView>(module, "Matrix");  // NOLINT(bugprone-unused-raii): it registers
  nanobind::class_<Buffer>(module, "Buffer")
      .def(nanobind::init<Imported>())
      .def_prop_ro("is_readable", &Buffer::is_readable)
      .def_prop_ro("is_column_major", &Buffer::is_column_major)
      .def_prop_ro("is_regular", &Buffer::is_regular)
      .def_prop_ro("repeats", &Buffer::repeats)
      .def_prop_ro("addresses", &Buffer::addresses)
      .def("matrix", &Buffer::matrix);
}

}  // namespace tilesolve::python
