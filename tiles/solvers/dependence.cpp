#include "tiles/solvers/dependence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/host_vector.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

double spacing_of(const Matrix& a) { return 2 * unit_roundoff(a.precision()); }

// Whether so large an eigenvalue of the scaled inverse means that A is singular. NaN does.
bool is_excessive(double eigenvalue, const Matrix& a) {
  return !(eigenvalue * spacing_of(a) * tuning::singular_distance(a.rows()) < 1);
}

// With mean 0, and the same in every run and on every rank.
std::vector<double> noise(Index count, unsigned seed, double deviation = 1) {
  std::mt19937 generator(seed);
  std::uniform_real_distribution uniform(-std::sqrt(3.0), std::sqrt(3.0));
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return deviation * uniform(generator); });
  return values;
}

// The last row, from 1, with at least half the largest weight: of equal columns, the later one.
Index last_heavy_row(const Vector& x, Index rows) {
  std::vector<double> weights(rows);
  for (Index i = 0; i < std::ssize(x); ++i)
    weights[i % rows] = std::hypot(weights[i % rows], std::abs(x[i]));
  const double half = largest_of(weights) / 2;
  while (weights[rows - 1] < half) --rows;
  return rows;
}

Vector with_unit_columns(Vector x, Index rows) {
  for (auto first = x.begin(); first != x.end(); first += rows) {
    const std::span column(first, rows);
    const double length = length_of(column);
    if (length == 0) continue;
    for (Scalar& entry : column) entry /= length;
  }
  return x;
}

// The power method on the scaled inverse, by which `times` multiplies so many columns. Their
// growth is averaged.
std::optional<Dependence> by_inverse_iteration(const Matrix& a, Index columns,
                                               const std::function<Vector(const Vector&)>& times) {
  const Engine::NativeArithmetic native(engine_of(a));
  const std::vector<double> start = noise(a.rows() * columns, 0);
  Vector x(start.begin(), start.end());
  for (int step = 0; step < tuning::inverse_iteration_steps; ++step)
    x = times(with_unit_columns(x, a.rows()));
  const double eigenvalue = length_of(x) / std::sqrt(static_cast<double>(columns));
  if (!is_excessive(eigenvalue, a)) return std::nullopt;
  return Dependence{last_heavy_row(x, a.rows()), reciprocal_of(eigenvalue) / spacing_of(a)};
}

// A is scaled to a unit diagonal, and `apply(x)` multiplies by inv(A).
std::optional<Dependence> of_definite(const Matrix& a, std::span<const double> diagonal,
                                      const std::function<void(const Matrix&)>& apply) {
  std::vector<double> roots(diagonal.begin(), diagonal.end());
  for (double& root : roots) root = std::sqrt(root);
  const Matrix column = allocate_like(a, a.rows(), 1);
  return by_inverse_iteration(a, 1, [&](const Vector& x) {
    return weighted(roots, apply_on_device(column, weighted(roots, x), [&] { apply(column); }));
  });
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

// No diagonal gives a general matrix's units. But LU's rounding errors are about eps times
// E = R L S U T, for random diagonal R, S and T, and the eigenvalues of inv(A) E do not depend on
// the units. Each column of X has an E of its own, since one alone may be small by chance.
std::optional<Dependence> dependence_in_lu(const Matrix& factors, std::span<const Scalar> pivots) {
  if (pivots.empty() || !has_small_lu_pivot(factors, pivots)) return std::nullopt;
  const Matrix columns = allocate_like(factors, factors.rows(), tuning::rounding_samples);
  const auto through = [&](auto routine, Uplo uplo, const Vector& x) {
    const Diag diag = uplo == Uplo::Lower ? Diag::Unit : Diag::NonUnit;
    return apply_on_device(
        columns, x, [&] { routine(Side::Left, uplo, Op::NoTrans, diag, 1, factors, columns); });
  };
  const Index count = columns.rows() * columns.cols();
  const std::vector<double> r = noise(count, 1, tuning::rounding_margin);
  const std::vector<double> s = noise(count, 2);
  std::vector<double> t = noise(count, 3);

  // X is in the columns' units, with half of their scale on each side of U against overflow.
  std::vector<double> units = reduced_rows({Reduction::abs_max, Symmetry::Triangular}, Part::Lower,
                                           factors, transpose(block_of(factors)));
  const double half = std::sqrt(middle_of(units));
  for (double& unit : units) unit /= half;
  for (Index i = 0; i < count; ++i) t[i] /= units[i % columns.rows()];

  return by_inverse_iteration(factors, columns.cols(), [&](Vector x) {
    x = through(trmm, Uplo::Upper, weighted(t, x));
    x = through(trmm, Uplo::Lower, weighted(s, x));
    x = through(trsm, Uplo::Lower, weighted(r, x));
    return weighted(units, through(trsm, Uplo::Upper, x));
  });
}

void warn_of(const Dependence& dependence, const Matrix& a, const char* hint) {
  engine_of(a).warn(
      {Warning::Kind::NearlySingular, dependence.column,
       fmt::format("the matrix is singular to within rounding{}, so the result may have no correct "
                   "digit: column {} depends on the others{}",
                   hint, dependence.column,
                   is_single(a.precision()) ? "; double precision may help" : "")});
}

}  // namespace tilesolve::detail
