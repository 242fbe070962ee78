#pragma once

#include <optional>
#include <span>

#include "tiles/core/scalar.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/matrix.hpp"

// Whether a matrix that has been factored or inverted is singular to within rounding, whatever the
// units of its rows and columns. A diagonal, in O(N), clears most matrices. The others get two
// steps of inverse iteration, in O(N^2).

namespace tilesolve::detail {

struct Dependence {
  /// Given the largest eigenvalue of the scaled inverse.
  Dependence(Index its_column, double eigenvalue, Precision precision);

  /// A column that depends on the others, from 1.
  Index column;
  /// The relative change, in units of eps, that would make the matrix singular.
  double distance;
};

/// From this eigenvalue of its scaled inverse on, a matrix counts as singular.
double singular_eigenvalue(Precision precision, Index n);

/// These three judge a positive definite A by what has overwritten its triangle, and its
/// `diagonal` from before. With an empty one, they do nothing.
std::optional<Dependence> dependence_in_factor(Uplo uplo, const Matrix& factor,
                                               std::span<const double> diagonal);
std::optional<Dependence> dependence_in_inverse(Uplo uplo, const Matrix& inverse, double its_trace,
                                                std::span<const double> diagonal);
std::optional<Dependence> dependence_in_inverse_factor(Uplo uplo, const Matrix& factor,
                                                       std::span<const double> inverse_diagonal,
                                                       std::span<const double> diagonal);

/// Judges a square A by getrf's factors. `pivots` is their diagonal.
std::optional<Dependence> dependence_in_lu(const Matrix& factors, std::span<const Scalar> pivots);

/// `hint` names another possible cause.
Warning as_warning(const Dependence& dependence, Precision precision, const char* hint = "");
NotPositiveDefinite as_error(const Dependence& dependence);
/// Tells the warning handler of A's context.
void warn_of(const Dependence& dependence, const Matrix& a, const char* hint = "");

}  // namespace tilesolve::detail
