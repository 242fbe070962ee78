#include "tilesolve/matrix.hpp"

#include <fmt/format.h>

#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve {
namespace {

using namespace detail;

// A read passes the array through too, so that entries outside a stored triangle stay as they are.
void transfer_transposed(const Matrix& matrix, const View& array, Transfer direction) {
  with_element_type(array.precision(), [&]<class T>() {
    std::vector<T> values(array.rows * array.cols);
    const auto for_each_pair = [&](auto visit) {
      for (Index j = 0; j < array.cols; ++j) {
        for (Index i = 0; i < array.rows; ++i)
          visit(array.as<T>()[i + j * array.ld], values[j + i * array.cols]);
      }
    };
    for_each_pair([](const T& theirs, T& ours) { ours = theirs; });
    engine_of(matrix).transfer(storage_of(matrix),
                               {reinterpret_cast<std::byte*>(values.data()), array.cols, array.cols,
                                array.rows, array.first_col, array.first_row, array.type},
                               direction);
    if (direction == Transfer::OutOfMatrix)
      for_each_pair([](T& theirs, const T& ours) { theirs = ours; });
  });
}

void transfer(const Matrix& matrix, const View& array, Transfer direction) {
  if (array.precision() != matrix.precision()) {
    throw InvalidArgument(fmt::format("the array has precision {}, and the matrix has {}",
                                      letter_of(array.precision()), letter_of(matrix.precision())));
  }
  const auto within = [](Index first, Index count, Index total) {
    return first >= 0 && count >= 0 && count <= total - first;
  };
  if (!within(array.first_row, array.rows, matrix.rows()) ||
      !within(array.first_col, array.cols, matrix.cols())) {
    throw InvalidArgument(fmt::format("a {} x {} block at ({}, {}) is outside the {} x {} matrix",
                                      array.rows, array.cols, array.first_row, array.first_col,
                                      matrix.rows(), matrix.cols()));
  }
  if (array.ld < array.rows || (array.data == nullptr && array.bytes() > 0)) {
    throw InvalidArgument("the array is null, or its leading dimension is under its rows");
  }
  if (is_row_major(matrix)) return transfer_transposed(matrix, array, direction);
  engine_of(matrix).transfer(storage_of(matrix), array, direction);
}

template <class HostBlock>
View view_of(const HostBlock& block, void* values) {
  return {static_cast<std::byte*>(values), block.ld, block.rows, block.cols, block.row, block.col,
          to_element_type(block.precision)};
}

}  // namespace

const MatrixState& Internals::state(const Matrix& matrix) {
  if (!matrix.state_) throw InvalidArgument("the matrix has been moved from");
  return *matrix.state_;
}

Matrix::Matrix(std::shared_ptr<MatrixState> state) : state_(std::move(state)) {}

Index Matrix::rows() const { return block_of(*this).rows(); }
Index Matrix::cols() const { return block_of(*this).cols(); }
Index Matrix::tile_size() const { return storage_of(*this).tile_size; }
Precision Matrix::precision() const { return to_precision(storage_of(*this).type); }
Context Matrix::context() const { return Internals::make_context(Internals::state(*this).engine); }

std::optional<Uplo> Matrix::triangle() const {
  const Part stored = storage_of(*this).stored;
  if (stored == Part::Full) return std::nullopt;
  return (stored == Part::Lower) != is_row_major(*this) ? Uplo::Lower : Uplo::Upper;
}

void Matrix::write_block(const HostBlock& block, const void* values) const {
  transfer(*this, view_of(block, const_cast<void*>(values)), Transfer::IntoMatrix);
}

void Matrix::read_block(const HostBlock& block, void* values) const {
  transfer(*this, view_of(block, values), Transfer::OutOfMatrix);
}

}  // namespace tilesolve
