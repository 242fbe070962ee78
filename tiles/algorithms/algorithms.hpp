#pragma once

#include "tiles/core/flow.hpp"

// Each algorithm is a sequential loop nest that emits tasks. Those for triangles see a lower one;
// as_lower() shows them an upper one that way.

namespace tilesolve::detail::algorithms {

/// A = L L^H.
void potrf(Flow& flow, const Block& a, Report& pivots);
/// L = inv(L).
void trtri(Flow& flow, Diag diag, const Block& a);
/// L = L^H L.
void lauum(Flow& flow, const Block& a);
/// L = inv(L L^H). `diagonal` tells whether that is finite, and its trace.
void potri(Flow& flow, const Block& a, Report& diagonal);
/// A = inv(A): potrf and potri, with no barrier between them.
void invert(Flow& flow, const Block& a, Report& pivots, Report& diagonal);
/// B = inv(L L^H) B.
void potrs(Flow& flow, const Block& factor, const Block& b);

/// B = alpha inv(A) B, or alpha B inv(A).
void trsm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b);
/// C = alpha A B + beta C.
void gemm(Flow& flow, Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c);
/// C = alpha A B + beta C, or alpha B A + beta C, for Hermitian A.
void hemm(Flow& flow, Side side, Scalar alpha, const Block& a, const Block& b, Scalar beta,
          const Block& c);

/// The largest row sum of |A|. `sums` is a column of doubles to work in.
/// A is general if `part` is Full, and Hermitian if it is Lower.
void infinity_norm(Flow& flow, Part part, const Block& a, const Block& sums, Report& norm);
void scan_diagonal(Flow& flow, const Block& a, Report& diagonal);

}  // namespace tilesolve::detail::algorithms
