#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/run_routine.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

void require_invertible(Uplo uplo, const Matrix& a) {
  run_flow(a, [&](Flow& flow) {
    flow.begin_stage("TRTRI");
    algorithms::scan_diagonal(flow, as_lower(uplo, block_of(a)),
                              *engine_of(a).new_report(BadRow::FactorDiagonal));
  });
  engine_of(a).wait();
}

}  // namespace

void potrf(Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  run_flow(a, [&](Flow& flow) {
    algorithms::potrf(flow, as_lower(uplo, block_of(a)), *engine_of(a).new_report(BadRow::Pivot));
  });
}

void trtri(Uplo uplo, Diag diag, const Matrix& a) {
  require_triangle(uplo, a);
  if (diag == Diag::NonUnit) require_invertible(uplo, a);
  run_flow(a, [&](Flow& flow) { algorithms::trtri(flow, diag, as_lower(uplo, block_of(a))); });
}

void lauum(Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  run_flow(a, [&](Flow& flow) { algorithms::lauum(flow, as_lower(uplo, block_of(a))); });
}

void potri(Uplo uplo, const Matrix& factor) {
  require_triangle(uplo, factor);
  require_invertible(uplo, factor);
  run_flow(factor, [&](Flow& flow) {
    algorithms::potri(flow, as_lower(uplo, block_of(factor)),
                      *engine_of(factor).new_report(BadRow::InverseDiagonal));
  });
}

void potrs(Uplo uplo, const Matrix& factor, const Matrix& b) {
  require_triangle(uplo, factor);
  require_side(Side::Left, factor, b);
  const Engine::NativeArithmetic native(engine_of(b));
  run_routine({{factor, part_of(uplo)}, {b}}, needs_of_solve(Side::Left, b),
              [&](Flow& flow, auto m) { algorithms::potrs(flow, as_lower(uplo, m[0]), m[1]); });
}

}  // namespace tilesolve
