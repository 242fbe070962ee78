#pragma once

#include <algorithm>
#include <bit>

#include "tiles/core/call.hpp"

// LU and QR of a panel, by halving its columns: nearly all of the work becomes level-3 BLAS, and
// `kernels` need only factor narrow strips by other means.

namespace tilesolve::detail {

/// Columns of a panel, from `begin` up to, but without, `end`.
struct Strip {
  Index begin;
  Index end;

  [[nodiscard]] constexpr Index width() const { return end - begin; }
};

struct LuPanel {
  explicit LuPanel(const Call& call)
      : a(call.last()), ipiv(call.operand_count > 1 ? call.operands[0].as<Index>() : nullptr) {}

  LuPanel(const View& panel, Index* pivots) : a(panel), ipiv(pivots) {}

  View a;
  /// Gets rows of the whole matrix. Null for no pivoting.
  Index* ipiv;
};

/// While it is factored, the finished columns of `a` hold V with its ones and zeros, so that GEMM
/// can take them, and their part of R waits in `r`.
struct QrPanel {
  explicit QrPanel(const Call& call)
      : tau(call.operands[0]), r(call.operands[1]), products(call.operands[2]), a(call.last()) {}

  View tau;
  View r;
  View products;
  View a;
};

namespace panels {

// Factors the strip's columns, and lets each half of it update the next.
template <class Factor, class Update>
void by_halves(Strip strip, Index strip_width, const Factor& factor, const Update& update) {
  if (strip.width() <= strip_width) return factor(strip);
  const Index cut =
      strip.begin + static_cast<Index>(std::bit_floor(static_cast<std::size_t>(strip.width() - 1)));
  by_halves({strip.begin, cut}, strip_width, factor, update);
  update({strip.begin, cut}, {cut, strip.end});
  by_halves({cut, strip.end}, strip_width, factor, update);
}

template <class Factor, class Update>
void factor_all(const View& a, Index strip_width, const Factor& factor, const Update& update) {
  const Index order = std::min(a.rows, a.cols);
  by_halves({0, order}, strip_width, factor, update);
  if (order < a.cols) update({0, order}, {order, a.cols});
}

/// kernels.getrf_strip() swaps whole rows of the panel.
template <class Kernels>
void getrf(Kernels& kernels, const LuPanel& panel, Index strip_width) {
  const View& a = panel.a;
  const auto eliminate = [&](Strip done, Strip next) {
    const Index below = a.rows - done.end;
    const View u = a.block(done.begin, next.begin, done.width(), next.width());
    kernels.trsm({.part = Part::Lower, .diag = Diag::Unit},
                 a.block(done.begin, done.begin, done.width(), done.width()), u);
    if (below == 0) return;
    kernels.gemm({.alpha = -1, .beta = 1}, a.block(done.end, done.begin, below, done.width()), u,
                 a.block(done.end, next.begin, below, next.width()));
  };
  factor_all(
      a, strip_width, [&](Strip strip) { kernels.getrf_strip(panel, strip); }, eliminate);
}

/// Reflects as tiles/algorithms/block_reflector.hpp explains. V and C lie side by side, so one
/// product gives both V^H V and V^H C.
template <class Kernels>
void geqrf(Kernels& kernels, const QrPanel& panel, Index strip_width) {
  const View& a = panel.a;
  const auto reflect = [&](Strip done, Strip next) {
    const Index count = done.width();
    const auto columns = [&](Strip strip) {
      return a.block(done.begin, strip.begin, a.rows - done.begin, strip.width());
    };
    const View both = panel.products.block(0, 0, count, count + next.width());
    const View w = panel.products.block(0, count, count, next.width());
    kernels.gemm({}, columns(done).with(Op::ConjTrans), columns({done.begin, next.end}), both);
    kernels.scale_rows(true, panel.tau.block(done.begin, 0, count, 1), both);
    kernels.trsm({.part = Part::Lower, .diag = Diag::Unit}, both.square(), w);
    kernels.gemm({.alpha = -1, .beta = 1}, columns(done), w, columns(next));
  };
  factor_all(
      a, strip_width, [&](Strip strip) { kernels.geqrf_strip(panel, strip); }, reflect);
  kernels.copy_upper(panel.r.square(), a.square());
}

}  // namespace panels
}  // namespace tilesolve::detail
