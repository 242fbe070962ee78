#include "tilesolve/cholesky.hpp"

#include <utility>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/api/internals.hpp"
#include "tiles/api/operands.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {

using namespace detail;

Inversion invert(const Matrix& a, Uplo uplo) {
  require_triangle(uplo, a);
  const auto pivots = engine_of(a).watch(Concern::Pivot);
  const auto diagonal = engine_of(a).watch(Concern::InverseDiagonal);
  run_flow(a, [&](Flow& flow) {
    algorithms::invert(flow, as_lower(uplo, block_of(a)), *pivots, *diagonal);
  });
  engine_of(a).wait();
  return {.log_determinant = pivots->sum, .trace_of_inverse = diagonal->sum};
}

Cholesky cholesky(const Matrix& a, Uplo uplo) {
  require_triangle(uplo, a);
  const auto pivots = engine_of(a).watch(Concern::Pivot);
  run_flow(a, [&](Flow& flow) { algorithms::potrf(flow, as_lower(uplo, block_of(a)), *pivots); });
  engine_of(a).wait();
  return Internals::make_cholesky(a, uplo, pivots->sum);
}

Cholesky::Cholesky(Matrix factor, Uplo uplo, double log_determinant)
    : factor_(std::move(factor)), uplo_(uplo), log_determinant_(log_determinant) {}

void Cholesky::solve(const Matrix& b) const {
  potrs(uplo_, factor_, b);
  engine_of(b).wait();
}

double Cholesky::log_determinant() const { return log_determinant_; }

Matrix Cholesky::inverse() && {
  Matrix a = std::move(factor_);
  run_flow(a, [&](Flow& flow) {
    algorithms::potri(flow, as_lower(uplo_, block_of(a)),
                      *engine_of(a).watch(Concern::InverseDiagonal));
  });
  engine_of(a).wait();
  return a;
}

}  // namespace tilesolve
