#pragma once

#include <bit>

#include "tiles/core/call.hpp"

// The kernels for one diagonal tile, by halving: nearly all of their work becomes level-3 BLAS,
// and `kernels` need only handle the pieces that kernels.is_leaf() accepts by other means.

namespace tilesolve::detail::recursive {

/// A triangle in three pieces. Comments speak of a lower one; an upper one is its mirror image.
struct Halves {
  Halves(Part part, const View& a) {
    // Cutting at a power of two keeps every piece aligned, and all leaves but the last one full.
    const auto first = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(a.rows - 1)));
    const Index second = a.rows - first;
    const bool lower = part == Part::Lower;
    a11 = a.block(0, 0, first, first);
    a22 = a.block(first, first, second, second);
    a21 = lower ? a.block(first, 0, second, first) : a.block(0, first, first, second);
    a11_side = lower ? Side::Right : Side::Left;
    a22_side = flipped(a11_side);
    plain = lower ? Op::NoTrans : Op::ConjTrans;
    adjoint = lower ? Op::ConjTrans : Op::NoTrans;
  }

  View a11, a21, a22;
  /// The sides from which the diagonal pieces multiply a21.
  Side a11_side, a22_side;
  /// The ops that show a21 as a piece of the lower triangle, and as its adjoint.
  Op plain, adjoint;
};

template <class Kernels>
void potrf(Kernels& kernels, Part part, const View& a, Report* pivots) {
  if (kernels.is_leaf(Kernel::potrf, a)) return kernels.potrf_leaf(part, a, pivots);
  const Halves h(part, a);
  potrf(kernels, part, h.a11, pivots);
  kernels.trsm({.part = part, .side = h.a11_side}, h.a11.with(Op::ConjTrans), h.a21);
  kernels.herk({.part = part, .alpha = -1, .beta = 1}, h.a21.with(h.plain), h.a22);
  potrf(kernels, part, h.a22, pivots);
}

/// Solves X L = I, for the reason that the tile algorithm gives.
template <class Kernels>
void trtri(Kernels& kernels, Part part, Diag diag, const View& a) {
  if (kernels.is_leaf(Kernel::trtri, a)) return kernels.trtri_leaf(part, diag, a);
  const Halves h(part, a);
  trtri(kernels, part, diag, h.a22);
  kernels.trmm({.part = part, .side = h.a22_side, .diag = diag, .alpha = -1}, h.a22, h.a21);
  kernels.trsm({.part = part, .side = h.a11_side, .diag = diag}, h.a11, h.a21);
  trtri(kernels, part, diag, h.a11);
}

template <class Kernels>
void lauum(Kernels& kernels, Part part, const View& a) {
  if (kernels.is_leaf(Kernel::lauum, a)) return kernels.lauum_leaf(part, a);
  const Halves h(part, a);
  lauum(kernels, part, h.a11);
  kernels.herk({.part = part, .beta = 1}, h.a21.with(h.adjoint), h.a11);
  kernels.trmm({.part = part, .side = h.a22_side}, h.a22.with(Op::ConjTrans), h.a21);
  lauum(kernels, part, h.a22);
}

/// Runs one of the three. A reversed tile is flipped about its other diagonal meanwhile, which
/// reverses and transposes it within its own triangle; the transpose poses the same problem.
template <class Kernels>
void run(Kernels& kernels, const Operation& operation, View a) {
  const Part part = operation.part;
  const bool reversed = operation.reversed_order > 0;
  if (reversed) {
    a.first_row = a.first_col = operation.reversed_order - a.first_row - a.rows;
    kernels.flip(part, a);
  }
  if (operation.kernel == Kernel::potrf) potrf(kernels, part, a, operation.report);
  if (operation.kernel == Kernel::trtri) trtri(kernels, part, operation.diag, a);
  if (operation.kernel == Kernel::lauum) lauum(kernels, part, a);
  if (reversed) kernels.flip(part, a);
}

}  // namespace tilesolve::detail::recursive
