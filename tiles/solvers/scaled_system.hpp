#pragma once

#include <vector>

#include "tilesolve/matrix.hpp"

namespace tilesolve::detail {

/// A X = B, seen as (D A D) (inv(D) X C) = D B C, with a factor of D A D in low precision.
/// The diagonal matrices D and C hold powers of two. They bring A's diagonal and each column of B
/// near 1, so that the range of half precision is enough, whatever the user's units.
/// Each member speaks of the scaled system, and its matrices come from vectors().
class ScaledSystem {
 public:
  ScaledSystem(Uplo uplo, const Matrix& a, Matrix b);

  /// Comes first. Returns whether the low precision found the matrix positive definite.
  bool factor();

  [[nodiscard]] Matrix vectors() const;
  [[nodiscard]] double norm() const { return norm_; }

  void right_hand_sides(const Matrix& b) const;
  void residuals(const Matrix& x, const Matrix& r) const;
  /// Y = A X.
  void multiply(const Matrix& x, const Matrix& y) const;
  /// Z = inv(A) R, roughly.
  void precondition(const Matrix& r, const Matrix& z) const;
  /// Replaces the user's B by X in the user's units.
  void set_solution(const Matrix& x) const;

  // These work column by column.
  /// Y = Y + X diag(weights).
  void add(const std::vector<double>& weights, const Matrix& x, const Matrix& y) const;
  [[nodiscard]] std::vector<double> dots(const Matrix& x, const Matrix& y) const;
  [[nodiscard]] std::vector<double> maxima(const Matrix& x) const;

 private:
  Uplo uplo_;
  Matrix b_;
  Matrix low_factor_;
  Matrix low_vectors_;
  Matrix a_;
  Matrix scaled_input_;
  Matrix product_;
  double norm_ = 0;
  std::vector<double> column_scales_;

  // Columns of doubles, with an entry for each row of B or for each column.
  Matrix row_scales_;
  Matrix row_ones_;
  Matrix column_ones_;
  Matrix column_values_;
};

}  // namespace tilesolve::detail
