#include "tilesolve/checks.hpp"

#include "tiles/checks/residuals.hpp"
#include "tiles/checks/tuning.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {

using namespace detail;

double inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_triangle(uplo, inverse);
  const Index n = inverse.rows();
  if (n == 0) return 0;
  const Matrix v = generated(inverse, n, tuning::probe_vectors, {Pattern::Kind::signs});
  const Matrix xv = allocate_like(inverse, n, tuning::probe_vectors);
  hemm(Side::Left, uplo, 1, inverse, v, 0, xv);
  const double x_norm = norm(Norm::Infinity, uplo, inverse);
  return relative_to(x_norm, scaled_residual_of_solution(a, xv));
}

double full_inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_triangle(uplo, inverse);
  if (inverse.rows() == 0) return 0;
  const double x_norm = norm(Norm::Infinity, uplo, inverse);
  // The columns of I - X A are the rows of I - A X.
  return relative_to(x_norm, scaled_residual(a, inverse, [&](Index first, const Matrix& slab) {
                       const Matrix r = columns_of_identity(first, slab);
                       hemm(Side::Left, uplo, -1, inverse, slab, 1, r);
                       return norm(Norm::One, r);
                     }));
}

double solve_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  const Engine::NativeArithmetic native(engine_of(factor));
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const Matrix x = generated(factor, factor.rows(), 1, {Pattern::Kind::signs});
  potrs(uplo, factor, x);
  const double x_norm = norm(Norm::Max, x);
  return relative_to(x_norm, scaled_residual_of_solution(a, x));
}

double solution_ratio(const Source& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_general(x);
  require_general(b);
  require_same_shape(x, b);
  if (x.rows() == 0) return 0;
  const std::vector<double> x_norms = column_maxima(x);
  return scaled_residual(a, x, [&](Index first, const Matrix& slab) {
    const Matrix r = some_rows(b, first, slab.cols(), x.tile_size());
    gemm(Op::ConjTrans, Op::NoTrans, -1, slab, x, 1, r);
    return largest_ratio(column_maxima(r), x_norms);
  });
}

double inverse_factor_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  const Engine::NativeArithmetic native(engine_of(factor));
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const Matrix xv = generated(factor, factor.rows(), tuning::probe_vectors, {Pattern::Kind::signs});
  multiply_by_factored(uplo, factor, xv);
  return relative_to(estimate_factored_norm(uplo, factor), scaled_residual_of_solution(a, xv));
}

}  // namespace tilesolve
