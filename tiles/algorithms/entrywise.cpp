#include "tiles/algorithms/algorithms.hpp"

namespace tilesolve::detail::algorithms {
namespace {

// Calls `emit(part, rows, cols)` for rectangles that cover `part`: diagonal tiles, and whole ones.
template <class Emit>
void for_each_piece(Flow& flow, Part part, const Block& a, Emit emit) {
  if (part == Part::Full) return emit(part, all, all);
  for (Index k = 0; k < a.tile_cols(); ++k) {
    emit(part, k, k);
    emit(Part::Full, part == Part::Lower ? after(k) : before(k), k);
    flow.end_step();
  }
}

}  // namespace

void generate(Flow& flow, const Pattern& pattern, Part part, const Block& a) {
  flow.begin_stage("GENERATE");
  for_each_piece(flow, part, a,
                 [&](Part piece, Range i, Range j) { flow.generate(pattern, piece, a(i, j)); });
}

void lacpy(Flow& flow, Part part, const Block& a, const Block& b) {
  flow.begin_stage("LACPY");
  for_each_piece(flow, part, b,
                 [&](Part piece, Range i, Range j) { flow.geadd(piece, a(i, j), 0, b(i, j)); });
}

void add_scaled(Flow& flow, Part part, const Block& rows, const Block& a, const Block& cols,
                Scalar beta, const Block& b) {
  flow.begin_stage("SCALE");
  for_each_piece(flow, part, b, [&](Part piece, Range i, Range j) {
    flow.geadd(piece, rows(i, 0), a(i, j), cols(j, 0), beta, b(i, j));
  });
}

void mirror(Flow& flow, Symmetry symmetry, Part part, const Block& a) {
  flow.begin_stage("MIRROR");
  for_each_piece(flow, part, a, [&](Part piece, Range i, Range j) {
    if (piece != Part::Full) return flow.mirror(symmetry, piece, a(i, j));
    flow.geadd(Part::Full, reflect(symmetry, a(i, j)), 0, a(j, i));
  });
}

void shift_diagonal(Flow& flow, double shift, Part part, const Block& a) {
  flow.begin_stage("JITTER");
  for (Index k = 0; k < a.tile_rows(); ++k) flow.generate({.shift = shift}, part, a(k, k), 1);
}

}  // namespace tilesolve::detail::algorithms
