#include "tiles/solvers/dependence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/host_vector.hpp"
#include "tiles/solvers/lu_sensitivity.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

// Whether so large an eigenvalue of the scaled inverse means that A is singular. NaN does.
bool is_excessive(double eigenvalue, const Matrix& a) {
  return !(eigenvalue < singular_eigenvalue(a.precision(), a.rows()));
}

// The last row, from 1, with at least half the largest weight: of equal columns, the later one.
Index last_heavy_row(const Vector& x) {
  const std::vector<double> weights = row_lengths(x, std::ssize(x));
  const double half = largest_of(weights) / 2;
  Index row = std::ssize(x);
  while (weights[row - 1] < half) --row;
  return row;
}

std::optional<Dependence> judged(const Eigenpair& found, const Matrix& a) {
  if (!is_excessive(found.value, a)) return std::nullopt;
  return Dependence(last_heavy_row(found.vector), found.value, a.precision());
}

// The power method on the inverse of A scaled to a unit diagonal. `apply(x)` multiplies by inv(A).
std::optional<Dependence> of_definite(const Matrix& a, std::span<const double> diagonal,
                                      const std::function<void(const Matrix&)>& apply) {
  const Engine::NativeArithmetic native(engine_of(a));
  std::vector<double> roots(diagonal.begin(), diagonal.end());
  for (double& root : roots) root = std::sqrt(root);
  const Matrix column = allocate_like(a, a.rows(), 1);
  Vector x = weighted(noise(a.rows(), 0), Vector(a.rows(), 1));
  for (int step = 0; step < tuning::inverse_iteration_steps; ++step) {
    x = apply_on_device(column, weighted(roots, normalized(x)), [&] { apply(column); });
    x = weighted(roots, x);
  }
  return judged({length_of(x), x}, a);
}

// The scaled inverse's trace bounds its eigenvalues. Its terms are the variance inflation factors.
bool has_excessive_trace(const Matrix& a, std::span<const double> inverse_diagonal,
                         std::span<const double> diagonal) {
  return is_excessive(
      std::inner_product(diagonal.begin(), diagonal.end(), inverse_diagonal.begin(), 0.0), a);
}

// A pivot is small beside those before it, or beside its column's entry in the top row.
bool has_small_lu_pivot(const Matrix& factors, std::span<const Scalar> pivots) {
  const double small = tuning::small_pivot(is_single(factors.precision()));
  return with_element_type(factors.precision(), [&]<class T>() {
    std::vector<T> top(pivots.size());
    factors.read(0, 0, 1, factors.cols(), top.data(), 1);
    double largest = 0;
    for (std::size_t j = 0; j < pivots.size(); ++j) {
      if (std::abs(pivots[j]) < small * std::max<double>(largest, std::abs(top[j]))) return true;
      largest = std::max(largest, std::abs(pivots[j]));
    }
    return false;
  });
}

}  // namespace

Dependence::Dependence(Index its_column, double eigenvalue, Precision precision)
    : column(its_column), distance(reciprocal_of(eigenvalue) / (2 * unit_roundoff(precision))) {}

double singular_eigenvalue(Precision precision, Index n) {
  return 1 / (2 * unit_roundoff(precision) * tuning::singular_distance(n));
}

std::optional<Dependence> dependence_in_factor(Uplo uplo, const Matrix& factor,
                                               std::span<const double> diagonal) {
  if (diagonal.empty()) return std::nullopt;
  const double small = tuning::small_pivot(is_single(factor.precision()));
  const auto is_large = [=](double root, double entry) { return root * root >= small * entry; };
  if (std::ranges::equal(diagonal_of(uplo, factor), diagonal, is_large)) return std::nullopt;
  return of_definite(factor, diagonal, [&](const Matrix& x) { potrs(uplo, factor, x); });
}

std::optional<Dependence> dependence_in_inverse(Uplo uplo, const Matrix& inverse, double its_trace,
                                                std::span<const double> diagonal) {
  // The first bound saves reading the inverse's diagonal.
  if (diagonal.empty() || !is_excessive(its_trace * largest_of(diagonal), inverse) ||
      !has_excessive_trace(inverse, diagonal_of(uplo, inverse), diagonal))
    return std::nullopt;
  const Matrix product = allocate_like(inverse, inverse.rows(), 1);
  return of_definite(inverse, diagonal, [&](const Matrix& x) {
    hemm(Side::Left, uplo, 1, inverse, x, 0, product);
    lacpy(product, x);
  });
}

std::optional<Dependence> dependence_in_inverse_factor(Uplo uplo, const Matrix& factor,
                                                       std::span<const double> inverse_diagonal,
                                                       std::span<const double> diagonal) {
  if (!has_excessive_trace(factor, inverse_diagonal, diagonal)) return std::nullopt;
  return of_definite(factor, diagonal,
                     [&](const Matrix& x) { multiply_by_factored(uplo, factor, x); });
}

std::optional<Dependence> dependence_in_lu(const Matrix& factors, std::span<const Scalar> pivots) {
  if (pivots.empty() || !has_small_lu_pivot(factors, pivots)) return std::nullopt;
  return judged(estimate_lu_sensitivity(factors), factors);
}

Warning as_warning(const Dependence& dependence, Precision precision, const char* hint) {
  return {Warning::Kind::NearlySingular, dependence.column,
          fmt::format("the matrix is singular to within rounding{}, so the result may have no "
                      "correct digit: column {} depends on the others{}",
                      hint, dependence.column,
                      is_single(precision) ? "; double precision may help" : "")};
}

NotPositiveDefinite as_error(const Dependence& dependence) {
  return {fmt::format("the matrix is not positive definite: row {} depends on the others",
                      dependence.column),
          dependence.column};
}

void warn_of(const Dependence& dependence, const Matrix& a, const char* hint) {
  engine_of(a).warn(as_warning(dependence, a.precision(), hint));
}

}  // namespace tilesolve::detail
