#pragma once

#include <nanobind/ndarray.h>

#include <optional>
#include <vector>

#include "tilesolve/context.hpp"
#include "tilesolve/stack.hpp"

namespace tilesolve::python {

/// An array that came through DLPack or the buffer protocol, and that lives as long as this does.
using Imported = nanobind::ndarray<nanobind::ro>;

/// One of the matrices in an array's last two dimensions.
struct MatrixView {
  Imported array;
  Stack place;

  [[nodiscard]] Matrix whole(Context& context) const;
};

/// An array of shape (..., rows, cols) with at least one entry, and what its strides allow.
class Buffer {
 public:
  explicit Buffer(Imported array);

  [[nodiscard]] Precision precision() const;
  [[nodiscard]] Index rows() const { return size(-2); }
  [[nodiscard]] Index cols() const { return size(-1); }
  [[nodiscard]] Index count() const { return static_cast<Index>(array_.size()) / rows() / cols(); }

  /// Whether each matrix has contiguous columns or contiguous rows.
  [[nodiscard]] bool is_readable() const { return first_.has_value(); }
  [[nodiscard]] bool is_column_major() const;
  /// Whether they also lie at one distance from each other.
  [[nodiscard]] bool is_regular() const { return first_ && matrix_stride_; }
  /// Whether two entries may share an address, as they do after broadcasting.
  [[nodiscard]] bool repeats() const;
  /// Of its first byte, and of the one after its last.
  [[nodiscard]] std::pair<std::uintptr_t, std::uintptr_t> addresses() const;

  /// These two throw unless it is readable, and for the first, regular.
  [[nodiscard]] Stack stack() const;
  [[nodiscard]] MatrixView matrix(const std::vector<Index>& index) const;

 private:
  /// Negative axes count from the end.
  [[nodiscard]] std::size_t axis(int number) const {
    return number < 0 ? array_.ndim() + number : number;
  }
  [[nodiscard]] Index size(int number) const {
    return static_cast<Index>(array_.shape(axis(number)));
  }
  [[nodiscard]] Index stride(int number) const { return array_.stride(axis(number)); }
  [[nodiscard]] int axes() const { return static_cast<int>(array_.ndim()); }

  [[nodiscard]] std::optional<Stack> find_first() const;
  [[nodiscard]] std::optional<Index> find_matrix_stride() const;

  Imported array_;
  std::optional<Stack> first_;
  std::optional<Index> matrix_stride_;
};

void bind_buffer(nanobind::module_& module);

}  // namespace tilesolve::python
