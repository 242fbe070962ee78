#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <complex>
#include <random>
#include <vector>

#include "tiles/core/call.hpp"
#include "tilesolve/tilesolve.hpp"

// References are computed in double complex, whatever the precision under test.

namespace tilesolve::testing {

using Value = std::complex<double>;
using Random = std::mt19937_64;
using detail::Part;
using detail::part_of;

inline constexpr std::array all_precisions{Precision::Single, Precision::Double,
                                           Precision::ComplexSingle, Precision::ComplexDouble};
inline constexpr std::array both_triangles{Uplo::Lower, Uplo::Upper};

struct Dense {
  Dense(Index height, Index width) : rows(height), cols(width), values(height * width) {}

  Value& operator()(Index i, Index j) { return values[i + j * rows]; }
  Value operator()(Index i, Index j) const { return values[i + j * rows]; }
  [[nodiscard]] int m() const { return static_cast<int>(rows); }
  [[nodiscard]] int n() const { return static_cast<int>(cols); }
  [[nodiscard]] int ld() const { return std::max(m(), 1); }

  Index rows;
  Index cols;
  std::vector<Value> values;
};

/// Calls `visit(i, j)` for each entry in `part`.
template <class Visitor>
void for_each_index(Index rows, Index cols, Part part, Visitor visit) {
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      if (contains(part, i, j)) visit(i, j);
    }
  }
}

Index between(Random& random, Index least, Index most);

/// Its entries are exact in `precision`.
Dense random_matrix(Random& random, Index rows, Index cols, Precision precision);
/// Well conditioned, with off-diagonal entries large enough to matter.
Dense random_positive_definite(Random& random, Index n, Precision precision);

/// The whole of a matrix, or of the Hermitian one whose triangle it stores.
Dense download(const Matrix& matrix);
void upload(const Dense& values, const Matrix& matrix);

/// LAPACK's results, in the given triangle.
Dense lapack_factor(Uplo uplo, Dense a);
Dense lapack_lauum(Uplo uplo, Dense a);
Dense lapack_inverse(Uplo uplo, const Dense& a);
Dense lapack_solution(Dense a, Dense b);
/// The X for which op(L) X = B, where the positive definite A = L L^H.
Dense lapack_substitution(Op op, const Dense& a, Dense b);
Dense blas_product(Op op_a, const Dense& a, Op op_b, const Dense& b, Value alpha, Value beta,
                   Dense c);

double log_determinant_of(const Dense& a);
/// To 50 unit roundoffs.
void expect_close(double found, double expected, Precision precision);

/// Passes if `part` differs by at most `roundoffs` unit roundoffs of the largest expected entry.
::testing::AssertionResult agree(const Dense& found, const Dense& expected, Part part,
                                 Precision precision, double roundoffs = 200);

}  // namespace tilesolve::testing
