#pragma once

#include <functional>

#include "tiles/core/flow.hpp"

// LU and QR of general matrices. ipiv, plan and tau are columns with an entry for each of A's
// diagonal. The first two hold row numbers.

namespace tilesolve::detail::algorithms {

/// Gives a column-major matrix with the operands' precision and tile size. The same arguments give
/// the same memory again, and `purpose` only tells apart matrices of one shape.
using Workspace = std::function<Block(int purpose, Index rows, Index cols)>;

/// A workspace that is transposed and conjugated as `model` is, so that BLAS can combine the two.
inline Block work_like(const Block& model, const Workspace& workspace, int purpose, Index rows,
                       Index cols) {
  const Block work =
      model.transposed ? transpose(workspace(purpose, cols, rows)) : workspace(purpose, rows, cols);
  return model.conjugated ? conjugate(work) : work;
}

/// P A = L U. `plan` gets what laswp needs.
void getrf(Flow& flow, const Block& a, const Block& ipiv, const Block& plan);
/// A = L U.
void getrf_without_pivoting(Flow& flow, const Block& a);
/// L \ U = inv(L U).
void getri(Flow& flow, const Block& a, const Workspace& workspace);

void plan_swaps(Flow& flow, const Block& ipiv, const Block& plan);
/// B = P B, or backward, P^T B.
void laswp(Flow& flow, Direction direction, const Block& plan, const Block& b);
/// Only the swaps of one panel, whose top tile row is B's first.
void laswp_of_panel(Flow& flow, Direction direction, const Block& plan, const Block& b,
                    bool urgent = false);

/// A = Q R.
void geqrf(Flow& flow, const Block& a, const Block& tau, const Workspace& workspace);
/// C = Q C, or Q^H C.
void unmqr(Flow& flow, Op op, const Block& a, const Block& tau, const Block& c,
           const Workspace& workspace);
/// C = the first columns of Q.
void ungqr(Flow& flow, const Block& a, const Block& tau, const Block& c,
           const Workspace& workspace);

}  // namespace tilesolve::detail::algorithms
