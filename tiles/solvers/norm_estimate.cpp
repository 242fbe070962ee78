#include "tiles/solvers/norm_estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/host_vector.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

/// Multiplies by the matrix, or with ConjTrans by its adjoint.
using Product = std::function<Vector(Op, const Vector&)>;

double one_norm(const Vector& x) {
  double sum = 0;
  for (const Scalar entry : x) sum += std::abs(entry);
  return sum;
}

Vector signs_of(Vector x) {
  for (Scalar& entry : x) entry = entry == 0.0 ? 1 : entry / std::abs(entry);
  return x;
}

// Hager's method as Higham refined it (1988): a gradient ascent over the
// unit vectors, and then one vector that is made to catch what misleads the ascent.
double estimate_norm(Index n, const Product& times) {
  const auto size = static_cast<double>(n);
  Vector y = times(Op::NoTrans, Vector(n, 1 / size));
  double estimate = one_norm(y);
  if (n == 1 || !std::isfinite(estimate)) return estimate;

  for (Index step = 0, column = 0; step < tuning::most_estimator_steps; ++step) {
    const Vector gradient = times(Op::ConjTrans, signs_of(y));
    const auto steepest =
        std::ranges::max_element(gradient, {}, [](Scalar g) { return std::abs(g); });
    if (step > 0 && std::abs(*steepest) <= std::abs(gradient[column])) break;
    column = steepest - gradient.begin();
    Vector unit(n);
    unit[column] = 1;
    y = times(Op::NoTrans, unit);
    if (one_norm(y) <= estimate) break;
    estimate = one_norm(y);
  }

  Vector alternating(n);
  for (Index i = 0; i < n; ++i)
    alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (size - 1));
  return largest_of(
      std::array{estimate, one_norm(times(Op::NoTrans, alternating)) / one_norm(alternating)});
}

// Of W M W, where `apply(op, x)` multiplies a vector by op(M), and W has the weights on its
// diagonal.
double estimate_weighted_norm(const std::function<void(Op, const Matrix&)>& apply,
                              const std::vector<double>& weights, const Matrix& model) {
  const Index n = model.rows();
  const Matrix column = allocate_like(model, n, 1);
  return estimate_norm(n, [&](Op op, const Vector& x) {
    return weighted(weights,
                    apply_on_device(column, weighted(weights, x), [&] { apply(op, column); }));
  });
}

// The same for a Hermitian M, by which `apply` multiplies, given a factor.
double estimate_norm_of(void (*apply)(Uplo, const Matrix&, const Matrix&),
                        const std::vector<double>& weights, Uplo uplo, const Matrix& factor) {
  const Matrix triangle = on_devices_if_it_fits(uplo, factor);
  return estimate_weighted_norm([&](Op /*op*/, const Matrix& x) { apply(uplo, triangle, x); },
                                weights, factor);
}

std::vector<double> roots_of(Wide norm_of_a, const Matrix& a) {
  std::vector<double> roots(a.rows(), static_cast<double>(std::sqrt(norm_of_a)));
  return roots;
}

// Calls trmm or trsm on X with each of getrf's triangles.
void through_lu(decltype(&trsm) routine, Op op, bool lower_first, const Matrix& factors,
                const Matrix& x) {
  const Engine::NativeArithmetic native(engine_of(x));
  for (const bool lower : {lower_first, !lower_first}) {
    routine(Side::Left, lower ? Uplo::Lower : Uplo::Upper, op, lower ? Diag::Unit : Diag::NonUnit,
            1, factors, x);
  }
}

}  // namespace

void multiply_by_factored(Uplo uplo, const Matrix& factor, const Matrix& x) {
  const bool lower = uplo == Uplo::Lower;
  trmm(Side::Left, uplo, lower ? Op::ConjTrans : Op::NoTrans, Diag::NonUnit, 1, factor, x);
  trmm(Side::Left, uplo, lower ? Op::NoTrans : Op::ConjTrans, Diag::NonUnit, 1, factor, x);
}

void solve_with_lu(Op op, const Matrix& factors, const Matrix& x) {
  through_lu(trsm, op, op == Op::NoTrans, factors, x);
}

Wide estimate_factored_norm(Uplo uplo, const Matrix& factor) {
  const double scale = scale_for(largest_of(diagonal_of(uplo, factor)));
  const Wide scaled =
      estimate_norm_of(multiply_by_factored, std::vector(factor.rows(), scale), uplo, factor);
  return scaled / scale / scale;
}

Wide estimate_lu_norm(const Matrix& factors) {
  const double scale = scale_for(std::sqrt(norm(Norm::Max, factors)));
  const auto multiply = [&](Op op, const Matrix& x) {
    through_lu(trmm, op, op != Op::NoTrans, factors, x);
  };
  const Wide scaled = estimate_weighted_norm(multiply, std::vector(factors.rows(), scale), factors);
  return scaled / scale / scale;
}

// With right-hand sides of the factor's size, no vector is far out of scale however A is scaled.
double estimate_condition(Uplo uplo, const Matrix& factor, Wide norm_of_a) {
  return estimate_norm_of(potrs, roots_of(norm_of_a, factor), uplo, factor);
}

double estimate_lu_condition(const Matrix& factors, Wide norm_of_a) {
  const auto solve = [&](Op op, const Matrix& x) { solve_with_lu(op, factors, x); };
  return estimate_weighted_norm(solve, roots_of(norm_of_a, factors), factors);
}

// One step of inverse iteration. The first solve turns a vector with no pattern towards the least
// singular vector, and the second measures the growth along it.
double bound_least_singular_value(Uplo uplo, const Matrix& triangle, std::vector<double> lengths) {
  const Matrix column = allocate_like(triangle, triangle.rows(), 1);
  // Half of R's scale goes before each solve and half after, so that neither overflows.
  const double half = std::sqrt(middle_of(lengths));
  for (double& length : lengths) length /= half;
  const auto solve = [&](Op op, const Vector& x) {
    return apply_on_device(column, x,
                           [&] { trsm(Side::Left, uplo, op, Diag::NonUnit, 1, triangle, column); });
  };
  const bool upper = uplo == Uplo::Upper;
  Vector x(lengths.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::cos(static_cast<double>(i * i));
  const Vector y =
      weighted(std::vector{half}, solve(upper ? Op::ConjTrans : Op::NoTrans, weighted(lengths, x)));
  const Vector unit = weighted(std::vector{half / length_of(y)}, y);
  return reciprocal_of(
      length_of(weighted(lengths, solve(upper ? Op::NoTrans : Op::ConjTrans, unit))));
}

double estimate_scaled_condition(Uplo uplo, const Matrix& factor) {
  // A's diagonal holds the squared lengths of L's rows.
  std::vector<double> weights = reduced_rows({Reduction::squares, Symmetry::Triangular},
                                             Part::Lower, factor, as_lower(uplo, block_of(factor)));
  for (double& weight : weights) weight = std::sqrt(weight);
  const double norm_of_inverse = estimate_norm_of(potrs, weights, uplo, factor);
  for (double& weight : weights) weight = 1 / weight;
  return norm_of_inverse * estimate_norm_of(multiply_by_factored, weights, uplo, factor);
}

}  // namespace tilesolve::detail
