#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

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
Wide subtract_product(const GeneralSource& a, const Matrix& x, const Matrix& r) {
  std::vector<Wide> sums(r.rows());
  for_each_slab(a, r.rows(), x.rows(), r, [&](Index first, const Matrix& slab) {
    gemm(Op::NoTrans, Op::NoTrans, -1, slab, some_rows(x, first, slab.cols(), r.tile_size()), 1, r);
    std::ranges::transform(sums, row_sums(Part::Full, slab, block_of(slab)), sums.begin(),
                           std::plus());
  });
  return largest_of(sums);
}

// The largest over the columns of |A^H r| / (|A^H| size).
Wide largest_gradient(const GeneralSource& a, Index cols, Wide a_norm, const Matrix& r,
                      std::vector<double> sizes) {
  std::vector<double> scales(sizes.size());
  std::ranges::transform(sizes, scales.begin(),
                         [&](Wide size) { return probe_scale(size * size * a_norm); });
  std::ranges::transform(sizes, scales, sizes.begin(), std::multiplies());
  const Matrix scaled = with_scaled_columns(r, scales);

  std::vector<Wide> gradients;
  std::vector<Wide> adjoint_norms;
  for_each_slab(a, r.rows(), cols, r, [&](Index /*first*/, const Matrix& slab) {
    const Matrix product = allocate_like(r, slab.cols(), r.cols());
    gemm(Op::ConjTrans, Op::NoTrans, 1, slab, scaled, 0, product);
    gradients.push_back(largest_ratio(column_maxima(product), sizes));
    adjoint_norms.push_back(wide_norm(Norm::One, Part::Full, slab));
  });
  return ratio_of(largest_of(gradients), largest_of(adjoint_norms));
}

// Taking a length that overflows for a shorter one can only raise the ratio.
double longest_column(const Matrix& a) {
  return std::min(largest_of(column_lengths(a)), std::numeric_limits<double>::max());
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
  const double scale = probe_scale(norm(Norm::Max, factors));
  const Matrix v = probes(factors, factors.cols(), tuning::probe_vectors, scale);
  const Matrix r = multiplied_by_factors(factors, v);
  swap_rows(Direction::Backward, ipiv, r, block_of(r));
  const Wide a_norm = subtract_product(a, v, r);
  return in_roundoffs(ratio_of(norm(Norm::Max, r), scale * a_norm), factors.cols(), factors);
}

double general_inverse_ratio(const GeneralSource& a, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_square(inverse);
  const Index n = inverse.rows();
  if (n == 0) return 0;
  const double x_norm = longest_column(inverse);
  const double scale = probe_scale(x_norm);
  const Matrix y = allocate_like(inverse, n, tuning::probe_vectors);
  gemm(Op::ConjTrans, Op::NoTrans, 1, inverse, probes(inverse, n, tuning::probe_vectors, scale), 0,
       y);
  return scaled_residual_of_solution(a, y, scale * x_norm, scale);
}

double full_general_inverse_ratio(const GeneralSource& a, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_square(inverse);
  if (inverse.rows() == 0) return 0;
  return scaled_residual(a, inverse, longest_column(inverse), [&](Index first, const Matrix& slab) {
    const Matrix r = columns_of_identity(first, slab);
    gemm(Op::NoTrans, Op::NoTrans, -1, inverse, slab, 1, r);
    return largest_of(column_lengths(r));
  });
}

double general_solution_ratio(const GeneralSource& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_system(x, b);
  if (x.rows() == 0 || b.rows() == 0) return 0;
  const System system = balanced(x, b);
  const Matrix r = copy_of(system.b);
  const Wide a_norm = subtract_product(a, system.x, r);
  const Wide residual = largest_ratio(column_maxima(r), column_maxima(system.x));
  return in_roundoffs(ratio_of(residual, a_norm), x.rows(), x);
}

double least_squares_ratio(const GeneralSource& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_system(x, b);
  if (x.rows() == 0 || b.rows() == 0) return 0;
  // On data of one sign, the errors of QR grow with N itself, in LAPACK too.
  if (b.rows() <= x.rows()) return general_solution_ratio(a, x, b) / std::sqrt(x.rows());
  const System system = balanced(x, b);
  const Matrix r = copy_of(system.b);
  const Wide a_norm = subtract_product(a, system.x, r);
  std::vector<double> sizes = column_maxima(system.x);
  std::ranges::transform(
      sizes, column_maxima(system.b), sizes.begin(),
      [&](double x_norm, double b_norm) { return static_cast<double>(a_norm * x_norm + b_norm); });
  return in_roundoffs(largest_gradient(a, x.rows(), a_norm, r, sizes), b.rows(), x);
}

}  // namespace tilesolve
