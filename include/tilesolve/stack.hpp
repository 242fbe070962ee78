#pragma once

#include "tilesolve/types.hpp"

// What a batch is made of. batch.hpp has the calls.

namespace tilesolve {

/// Matrices at regular distances in one of the caller's arrays, in host or GPU memory. Entry (i, j)
/// of matrix m lies i * row_stride + j * col_stride + m * matrix_stride entries after `data`.
struct Stack {
  void* data = nullptr;
  Index row_stride = 0;
  Index col_stride = 0;
  /// An input's may be 0, to repeat one matrix.
  Index matrix_stride = 0;

  static Stack column_major(const void* data, Index ld, Index matrix_stride) {
    return {const_cast<void*>(data), 1, ld, matrix_stride};
  }
  static Stack row_major(const void* data, Index ld, Index matrix_stride) {
    return {const_cast<void*>(data), ld, 1, matrix_stride};
  }
};

/// What is done with each n x n matrix A. A square result is written whole, so a factor has zeros
/// in its other triangle.
enum class BatchRoutine {
  // A is positive definite, and given by a triangle.
  Cholesky,         ///< L, where A = L L^H, or U, where A = U^H U
  Inverse,          ///< inv(A)
  FactorOfInverse,  ///< the same factor of inv(A)
  Solve,            ///< the n x nrhs matrix X, where A X = B
  MixedSolve,       ///< the same by solve_mixed, where that is faster
  Check,            ///< no result: only the symmetry check

  // A's place is taken by its factor, as Cholesky gives it.
  InverseFromFactor,
  SolveWithFactor,
  ForwardSubstitution,  ///< X, where L X = B and A = L L^H. This whitens B.
  BackSubstitution,     ///< X, where L^H X = B

  // A is any matrix of finite entries, and is factored by LU with partial pivoting.
  GeneralInverse,
  GeneralSolve,
  LogDeterminant,  ///< 2 x 1: the sign and the logarithm of the magnitude, as in Determinant
};

}  // namespace tilesolve
