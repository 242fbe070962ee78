#include "tiles/routines/operands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

const char* name_of(Uplo uplo) { return uplo == Uplo::Lower ? "lower" : "upper"; }

bool is_one_array(const Storage& storage) { return storage.borrowed || storage.homes.size() <= 1; }

Matrix with_tile_size(const Matrix& matrix, Index tile_size) {
  const Storage& storage = storage_of(matrix);
  if (storage.tile_size == tile_size) return matrix;
  if (!is_one_array(storage) || engine_of(matrix).on_cluster() != nullptr) {
    throw InvalidArgument(fmt::format(
        "the matrices have different tile sizes, {} and {}; allocate them with the same one",
        tile_size, storage.tile_size));
  }
  // Tiles of two sizes on one array cannot be ordered against each other.
  engine_of(matrix).drain();
  const Address array = storage.homes.empty() ? Address{nullptr, storage.rows} : storage.homes[0];
  const Matrix stored = matrix.context().wrap(array.data, matrix.precision(), storage.rows,
                                              storage.cols, array.ld, tile_size);
  return is_row_major(matrix) ? transposed(stored) : stored;
}

// Null if this process holds none, as a rank of a cluster may not.
const std::byte* first_tile_of(const Matrix& matrix) {
  for (const Address& home : storage_of(matrix).homes) {
    if (home.data != nullptr) return home.data;
  }
  return nullptr;
}

void require_result_apart(const std::vector<Matrix>& operands) {
  const std::byte* result = first_tile_of(operands.back());
  if (result != nullptr && std::ranges::count(operands, result, first_tile_of) > 1) {
    throw InvalidArgument("the result cannot also be an input");
  }
}

}  // namespace

void require_triangle(Uplo uplo, const Matrix& a) {
  if (a.rows() != a.cols()) {
    throw InvalidArgument(fmt::format("the matrix is {} x {}, not square", a.rows(), a.cols()));
  }
  require_part(part_of(uplo), a);
}

void require_part(Part part, const Matrix& a) {
  if (part == Part::Full) return require_general(a);
  const Uplo uplo = part == Part::Lower ? Uplo::Lower : Uplo::Upper;
  if (const Uplo stored = a.triangle().value_or(uplo); stored != uplo) {
    throw InvalidArgument(fmt::format("the {} triangle was asked for, but only the {} is stored",
                                      name_of(uplo), name_of(stored)));
  }
}

void require_general(const Matrix& a) {
  if (a.triangle())
    throw InvalidArgument("a whole matrix is needed, but only a triangle is stored");
}

void require_square(const Matrix& a) {
  require_general(a);
  require_triangle(Uplo::Lower, a);
}

void require_equal(const char* what, Index one, Index other) {
  if (one != other) throw InvalidArgument(fmt::format("{} differ: {} and {}", what, one, other));
}

void require_same_shape(const Matrix& one, const Matrix& other) {
  if (one.rows() == other.rows() && one.cols() == other.cols()) return;
  throw InvalidArgument(fmt::format("the shapes differ: {} x {} and {} x {}", one.rows(),
                                    one.cols(), other.rows(), other.cols()));
}

void require_side(Side side, const Matrix& square, const Matrix& b) {
  require_general(b);
  require_equal("the order of A and the side of B that it meets", square.rows(),
                side == Side::Left ? b.rows() : b.cols());
}

void require_norm(double norm_of_a) {
  if (!(norm_of_a >= 0))
    throw InvalidArgument(fmt::format("the norm of A cannot be {}", norm_of_a));
}

void require_scalars(const Matrix& a, std::initializer_list<Scalar> scalars) {
  if (!is_complex(a.precision()) &&
      std::ranges::any_of(scalars, [](Scalar scalar) { return scalar.imag() != 0; })) {
    throw InvalidArgument("a real matrix cannot take a complex scalar");
  }
}

bool is_same_array(const Matrix& one, const Matrix& other) {
  return storage_of(one).borrowed && first_tile_of(one) != nullptr &&
         first_tile_of(one) == first_tile_of(other) && is_row_major(one) == is_row_major(other) &&
         storage_of(one).homes[0].ld == storage_of(other).homes[0].ld;
}

std::vector<Matrix> conformed(const std::vector<Matrix>& operands) {
  const Matrix& result = operands.back();
  auto model = std::ranges::find_if(
      operands, [](const Matrix& operand) { return !is_one_array(storage_of(operand)); });
  if (model == operands.end()) model = std::ranges::max_element(operands, {}, &Matrix::tile_size);

  std::vector<Matrix> matrices;
  for (const Matrix& operand : operands) {
    if (&engine_of(operand) != &engine_of(result)) {
      throw InvalidArgument("the matrices belong to different contexts");
    }
    if (operand.precision() != result.precision()) {
      throw InvalidArgument(fmt::format("the matrices have different precisions, {} and {}",
                                        letter_of(operand.precision()),
                                        letter_of(result.precision())));
    }

    matrices.push_back(with_tile_size(operand, model->tile_size()));
  }
  result.context().together([&] { require_result_apart(operands); });
  return matrices;
}

}  // namespace tilesolve::detail
