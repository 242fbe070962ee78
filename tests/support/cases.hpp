#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tests/support/dense.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {

enum class Residence { Owned, HostArray, DeviceArray };

/// One seeded draw of everything that a routine should be indifferent to.
struct Case {
  Random& random;
  GuardedContext& machine;
  Precision precision;
  Uplo uplo;
  Residence residence;
  Index tile_size;
  Index n;

  /// Another side of a matrix, from 1 to a few tiles.
  [[nodiscard]] Index side() const { return between(random, 1, 3 * tile_size + 1); }
  [[nodiscard]] Value scalar() const { return random_matrix(random, 1, 1, precision)(0, 0); }
  [[nodiscard]] Dense general(Index rows, Index cols) const {
    return random_matrix(random, rows, cols, precision);
  }
  [[nodiscard]] Dense positive_definite() const {
    return random_positive_definite(random, n, precision);
  }
  template <class Enum>
  [[nodiscard]] Enum one_of(int choices) const {
    return static_cast<Enum>(between(random, 0, choices - 1));
  }
};

/// Runs `test` in every precision, triangle and residence. The shapes include N = 0, N = 1,
/// NB = 1, NB > N, whole tiles and ragged ones.
void for_each_case(const Machine& machine, GuardedContext& context,
                   const std::function<void(const Case&)>& test);

/// Values placed as a case says. An array is row-major half of the time, and its padding and any
/// unused triangle hold a NaN.
class Placed {
 public:
  Placed(const Case& where, const Dense& values, std::optional<Uplo> triangle = std::nullopt);

  [[nodiscard]] const Matrix& matrix() const { return *matrix_; }
  /// Also expects those NaNs to be there still, bit for bit.
  [[nodiscard]] Dense result() const;

 private:
  [[nodiscard]] Index offset_of(Index i, Index j) const {
    return row_major_ ? j + i * ld_ : i + j * ld_;
  }

  Part part_;
  bool row_major_;
  Index ld_;
  Index lines_;
  std::vector<std::byte> host_array_;
  std::shared_ptr<std::byte> device_array_;
  std::optional<Matrix> padded_;
  std::optional<Matrix> matrix_;
};

}  // namespace tilesolve::testing
