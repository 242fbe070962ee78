#include <algorithm>
#include <cmath>
#include <functional>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/checks/residuals.hpp"
#include "tiles/checks/tuning.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/aliases.hpp"
#include "tiles/solvers/pivots.hpp"
#include "tilesolve/checks.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

Matrix copy_of(const Matrix& a) {
  Matrix copy = allocate_like(a, a.rows(), a.cols());
  lacpy(a, copy);
  return copy;
}

void require_system(const Matrix& x, const Matrix& b) {
  require_general(x);
  require_general(b);
  require_equal("the columns of B and of X", b.cols(), x.cols());
}

// Subtracts A X from R, and returns |A|.
double subtract_product(const GeneralSource& a, const Matrix& x, const Matrix& r) {
  std::vector<double> row_sums(r.rows());
  for_each_slab(a, r.rows(), x.rows(), r, [&](Index first, const Matrix& slab) {
    gemm(Op::NoTrans, Op::NoTrans, -1, slab, some_rows(x, first, slab.cols(), r.tile_size()), 1, r);
    const std::vector<double> sums =
        reduced_rows({Reduction::abs_sum}, Part::Full, slab, block_of(slab));
    std::ranges::transform(row_sums, sums, row_sums.begin(), std::plus());
  });
  return largest_of(row_sums);
}

// The largest over the columns of |A^H r| / (|A^H| size). R is scaled first, or the product of a
// large A with its large residual would overflow.
double largest_gradient(const GeneralSource& a, Index cols, const Matrix& r,
                        std::vector<double> sizes) {
  std::vector<double> scales(sizes.size());
  std::ranges::transform(sizes, scales.begin(), scale_for);
  std::ranges::transform(sizes, scales, sizes.begin(), std::multiplies());
  const Matrix factors = allocate_reals(r, r.cols());
  const Matrix ones = allocate_reals(r, r.rows());
  const Matrix scaled = allocate_like(r, r.rows(), r.cols());
  factors.write(0, 0, r.cols(), 1, scales.data(), r.cols());
  laset(1, 1, ones);
  run_flow(r, [&](Flow& flow) {
    algorithms::add_scaled(flow, Part::Full, block_of(ones), block_of(r), block_of(factors), 0,
                           block_of(scaled));
  });

  Report gradient;
  Report a_norm;
  for_each_slab(a, r.rows(), cols, r, [&](Index /*first*/, const Matrix& slab) {
    const Matrix product = allocate_like(r, slab.cols(), r.cols());
    gemm(Op::ConjTrans, Op::NoTrans, 1, slab, scaled, 0, product);
    gradient.merge({.largest = largest_ratio(column_maxima(product), sizes)});
    a_norm.merge({.largest = norm(Norm::One, slab)});
  });
  return largest_ratio({gradient.largest}, {a_norm.largest});
}

// L U V. A trapezoid is a triangle and a rectangle, and the rectangle's part is found with the
// whole matrix.
Matrix multiplied_by_factors(const Matrix& factors, const Matrix& v) {
  const Index order = std::min(factors.rows(), factors.cols());
  const Matrix square = leading(factors, order, order);
  const Matrix y = copy_of(leading(v, order, v.cols()));
  trmm(Side::Left, Uplo::Upper, Op::NoTrans, Diag::NonUnit, 1, square, y);
  if (order < factors.cols()) {
    const Matrix rest = copy_of(v);
    laset(0, 0, leading(rest, order, v.cols()));
    gemm(Op::NoTrans, Op::NoTrans, 1, factors, rest, 1, y);
  }
  Matrix product = allocate_like(v, factors.rows(), v.cols());
  if (order < factors.rows()) gemm(Op::NoTrans, Op::NoTrans, 1, factors, y, 0, product);
  trmm(Side::Left, Uplo::Lower, Op::NoTrans, Diag::Unit, 1, square, y);
  lacpy(y, leading(product, order, v.cols()));
  return product;
}

}  // namespace

double lu_ratio(const GeneralSource& a, const Matrix& factors, std::span<const Index> ipiv) {
  const Engine::NativeArithmetic native(engine_of(factors));
  require_general(factors);
  require_pivots(factors, ipiv);
  if (ipiv.empty()) return 0;
  const Matrix v =
      generated(factors, factors.cols(), tuning::probe_vectors, {Pattern::Kind::signs});
  // Shorter vectors keep the products of a very large matrix from overflowing.
  const double scale = scale_for(std::sqrt(norm(Norm::Max, factors)));
  run_flow(v, [&](Flow& flow) { flow.generate({}, Part::Full, block_of(v), scale); });
  const Matrix r = multiplied_by_factors(factors, v);
  swap_rows(Direction::Backward, ipiv, r, block_of(r));
  const double a_norm = subtract_product(a, v, r);
  return in_roundoffs(largest_ratio({norm(Norm::Max, r)}, {scale * a_norm}), factors.cols(),
                      factors);
}

double general_inverse_ratio(const GeneralSource& a, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_square(inverse);
  const Index n = inverse.rows();
  if (n == 0) return 0;
  const Matrix y = allocate_like(inverse, n, tuning::probe_vectors);
  gemm(Op::ConjTrans, Op::NoTrans, 1, inverse,
       generated(inverse, n, tuning::probe_vectors, {Pattern::Kind::signs}), 0, y);
  const double x_norm = largest_of(column_lengths(inverse));
  return relative_to(x_norm, scaled_residual_of_solution(a, y));
}

double full_general_inverse_ratio(const GeneralSource& a, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_square(inverse);
  if (inverse.rows() == 0) return 0;
  const double x_norm = largest_of(column_lengths(inverse));
  return relative_to(x_norm, scaled_residual(a, inverse, [&](Index first, const Matrix& slab) {
                       const Matrix r = columns_of_identity(first, slab);
                       gemm(Op::NoTrans, Op::NoTrans, -1, inverse, slab, 1, r);
                       return largest_of(column_lengths(r));
                     }));
}

double general_solution_ratio(const GeneralSource& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_system(x, b);
  if (x.rows() == 0 || b.rows() == 0) return 0;
  const Matrix r = copy_of(b);
  const double a_norm = subtract_product(a, x, r);
  const double residual = largest_ratio(column_maxima(r), column_maxima(x));
  return in_roundoffs(largest_ratio({residual}, {a_norm}), x.rows(), x);
}

double least_squares_ratio(const GeneralSource& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_system(x, b);
  if (x.rows() == 0 || b.rows() == 0) return 0;
  // On data of one sign, the errors of QR grow with N itself, in LAPACK too.
  if (b.rows() <= x.rows()) return general_solution_ratio(a, x, b) / std::sqrt(x.rows());
  const Matrix r = copy_of(b);
  const double a_norm = subtract_product(a, x, r);
  std::vector<double> sizes = column_maxima(x);
  std::ranges::transform(sizes, column_maxima(b), sizes.begin(),
                         [&](double x_norm, double b_norm) { return a_norm * x_norm + b_norm; });
  return in_roundoffs(largest_gradient(a, x.rows(), r, sizes), b.rows(), x);
}

}  // namespace tilesolve
