#include <algorithm>
#include <cmath>
#include <numeric>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

double largest_magnitude(Part part, const Matrix& a) {
  const auto report = engine_of(a).new_report(BadRow::Ignored);
  run_flow(a, [&](Flow& flow) {
    flow.begin_stage("NORM");
    flow.max_abs(part, block_of(a), *report);
  });
  engine_of(a).wait();
  return report->largest;
}

// A is general if `part` is Full, and otherwise Hermitian.
double norm_of(Norm kind, Part part, const Matrix& a) {
  if (kind == Norm::Max) return largest_magnitude(part, a);
  if (kind == Norm::Frobenius) {
    // Scaled, so that no square overflows or vanishes.
    const double largest = largest_magnitude(part, a);
    if (!std::isfinite(largest)) return largest;
    const double scale = scale_for(largest);
    const auto squares =
        reduced_rows({Reduction::squares, Symmetry::Hermitian, scale}, part, a, block_of(a));
    return std::sqrt(std::reduce(squares.begin(), squares.end())) / scale;
  }
  return static_cast<double>(wide_norm(kind, part, a));
}

}  // namespace

double norm(Norm kind, const Matrix& a) {
  require_general(a);
  return norm_of(kind, Part::Full, a);
}

double norm(Norm kind, Uplo uplo, const Matrix& a) {
  require_triangle(uplo, a);
  return norm_of(kind, part_of(uplo), a);
}

}  // namespace tilesolve
