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
  const Wide x_norm = wide_norm(Norm::Infinity, part_of(uplo), inverse);
  const double scale = probe_scale(x_norm);
  const Matrix v = probes(inverse, n, tuning::probe_vectors, scale);
  const Matrix xv = allocate_like(inverse, n, tuning::probe_vectors);
  hemm(Side::Left, uplo, 1, inverse, v, 0, xv);
  return scaled_residual_of_solution(a, xv, scale * x_norm, scale);
}

double full_inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse) {
  const Engine::NativeArithmetic native(engine_of(inverse));
  require_triangle(uplo, inverse);
  if (inverse.rows() == 0) return 0;
  const Wide x_norm = wide_norm(Norm::Infinity, part_of(uplo), inverse);
  // The columns of I - X A are the rows of I - A X.
  return scaled_residual(a, inverse, x_norm, [&](Index first, const Matrix& slab) {
    const Matrix r = columns_of_identity(first, slab);
    hemm(Side::Left, uplo, -1, inverse, slab, 1, r);
    return norm(Norm::One, r);
  });
}

double solve_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  const Engine::NativeArithmetic native(engine_of(factor));
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const double scale = 1 / scale_for(middle_of(diagonal_of(uplo, factor)));
  const Matrix x = probes(factor, factor.rows(), 1, scale);
  potrs(uplo, factor, x);
  return scaled_residual_of_solution(a, x, norm(Norm::Max, x), scale);
}

double solution_ratio(const Source& a, const Matrix& x, const Matrix& b) {
  const Engine::NativeArithmetic native(engine_of(x));
  require_general(x);
  require_general(b);
  require_same_shape(x, b);
  if (x.rows() == 0) return 0;
  const System system = balanced(x, b);
  const std::vector<double> x_norms = column_maxima(system.x);
  return scaled_residual(a, x, 1, [&](Index first, const Matrix& slab) {
    const Matrix r = some_rows(system.b, first, slab.cols(), x.tile_size());
    gemm(Op::ConjTrans, Op::NoTrans, -1, slab, system.x, 1, r);
    return largest_ratio(column_maxima(r), x_norms);
  });
}

double inverse_factor_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  const Engine::NativeArithmetic native(engine_of(factor));
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const Wide x_norm = estimate_factored_norm(uplo, factor);
  const double scale = probe_scale(x_norm);
  const Matrix xv = probes(factor, factor.rows(), tuning::probe_vectors, scale);
  multiply_by_factored(uplo, factor, xv);
  return scaled_residual_of_solution(a, xv, scale * x_norm, scale);
}

}  // namespace tilesolve
