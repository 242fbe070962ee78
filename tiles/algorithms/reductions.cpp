#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {
namespace {

void begin_reduction(Flow& flow, const Block& results) {
  flow.begin_stage("NORM");
  flow.generate({Pattern::Kind::zero}, Part::Full, results);
}

}  // namespace

void reduce_rows(Flow& flow, const RowFold& fold, Part part, const Block& a, const Block& results) {
  begin_reduction(flow, results);
  for (Index k = 0; k < a.tile_cols(); ++k) {
    const Range rows = part == Part::Full ? all : part == Part::Lower ? after(k) : before(k);
    flow.reduce_rows(fold, Part::Full, a(rows, k), results(rows, 0));
    if (part != Part::Full) flow.reduce_rows(fold, part, a(k, k), results(k, 0));
    if (part != Part::Full && fold.symmetry != Symmetry::Triangular) {
      flow.reduce_rows(fold, Part::Full, transpose(a(rows, k)), results(k, 0));
    }
    flow.end_step();
  }
}

void row_dots(Flow& flow, const Block& a, const Block& b, const Block& results) {
  begin_reduction(flow, results);
  flow.row_dots(a, b, results);
}

void diagonal(Flow& flow, const Block& a, const Block& results, Reduction part) {
  begin_reduction(flow, results);
  for (Index k = 0; k < a.diagonal_tiles(); ++k) {
    flow.reduce_rows({part, Symmetry::Triangular}, Part::Lower, a(k, k), results(k, 0));
  }
}

void scan_diagonal(Flow& flow, const Block& a, Report& diagonal) {
  for (Index k = 0; k < a.tile_rows(); ++k)
    flow.high_priority().scan_diagonal(Part::Lower, a(k, k), diagonal);
}

}  // namespace tilesolve::detail::algorithms
