#include "tiles/solvers/lu_sensitivity.hpp"

#include <algorithm>
#include <cmath>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

// With half of their scale taken off, so that the vectors on neither side of U overflow.
std::vector<double> units_of_columns(const Matrix& factors) {
  std::vector<double> units = reduced_rows({Reduction::abs_max, Symmetry::Triangular}, Part::Lower,
                                           factors, transpose(block_of(factors)));
  const double half = std::sqrt(middle_of(units));
  for (double& unit : units) unit /= half;
  return units;
}

Vector longest_of_columns(const Vector& x, Index rows) {
  std::span longest(x.begin(), rows);
  for (auto first = x.begin(); first != x.end(); first += rows) {
    if (const std::span column(first, rows); length_of(column) > length_of(longest))
      longest = column;
  }
  return {longest.begin(), longest.end()};
}

}  // namespace

Eigenpair estimate_lu_sensitivity(const Matrix& factors) {
  const Engine::NativeArithmetic native(engine_of(factors));
  const Index n = factors.rows();
  const Index samples = tuning::rounding_samples;
  const Matrix columns = allocate_like(factors, n, samples);
  const auto times = [&](Uplo uplo, Op op, const Vector& x) {
    const Diag diag = uplo == Uplo::Lower ? Diag::Unit : Diag::NonUnit;
    return apply_on_device(columns, x,
                           [&] { trmm(Side::Left, uplo, op, diag, 1, factors, columns); });
  };
  const auto solve = [&](Op op, const Vector& x) {
    return apply_on_device(columns, x, [&] { solve_with_lu(op, factors, columns); });
  };
  const std::vector<double> units = units_of_columns(factors);
  const std::vector<double> r = noise(n * samples, 1);
  const std::vector<double> s = noise(n * samples, 2);
  std::vector<double> t = noise(n * samples, 3);
  for (Index i = 0; i < n * samples; ++i) t[i] /= units[i % n];

  // A step of inverse iteration, with an E for each sample, turns towards the null vector x.
  Vector x = times(Uplo::Upper, Op::NoTrans, Vector(t.begin(), t.end()));
  x = times(Uplo::Lower, Op::NoTrans, weighted(s, x));
  x = weighted(units, solve(Op::NoTrans, weighted(r, x)));
  const Vector null_vector = longest_of_columns(x, n);
  const Vector unit = normalized(null_vector);
  for (Index i = 0; i < n * samples; ++i) x[i] = unit[i % n];

  // With y^H = x^H inv(A), the eigenvalue is (L^H R y)^H S (U T x). Its mean square over S is
  // a sum of squares, so the samples need not be lucky on all three sides at once.
  const Vector y = solve(Op::ConjTrans, weighted(units, x));
  const auto left = row_lengths(times(Uplo::Lower, Op::ConjTrans, weighted(r, y)), n);
  const auto right = row_lengths(times(Uplo::Upper, Op::NoTrans, weighted(t, x)), n);
  const double typical = length_of(weighted(left, {right.begin(), right.end()})) / samples;
  return {tuning::rounding_margin * typical, null_vector};
}

}  // namespace tilesolve::detail
