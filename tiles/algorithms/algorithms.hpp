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
/// A = M, where M M^H = inv(A) and M is lower triangular. Pivots are numbered from the last row.
void factor_of_inverse(Flow& flow, const Block& a, Report& pivots);

/// B = alpha inv(A) B, or alpha B inv(A).
void trsm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b);
/// B = alpha A B, or alpha B A, for triangular A.
void trmm(Flow& flow, Side side, Part part, Diag diag, Scalar alpha, const Block& a,
          const Block& b);
/// C = alpha A B + beta C.
void gemm(Flow& flow, Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c);
/// C = alpha A B + beta C, or alpha B A + beta C, for Hermitian or symmetric A.
void hemm(Flow& flow, Symmetry symmetry, Side side, Scalar alpha, const Block& a, const Block& b,
          Scalar beta, const Block& c);
/// C = alpha A A^H + beta C, or alpha A A^T + beta C.
void herk(Flow& flow, Symmetry symmetry, Scalar alpha, const Block& a, Scalar beta, const Block& c);

// These take any part of a matrix of any shape.
void generate(Flow& flow, const Pattern& pattern, Part part, const Block& a);
/// B = A, in B's precision.
void lacpy(Flow& flow, Part part, const Block& a, const Block& b);
/// B = diag(rows) A diag(cols) + beta B, likewise.
void add_scaled(Flow& flow, Part part, const Block& rows, const Block& a, const Block& cols,
                Scalar beta, const Block& b);

/// Fills the other triangle from `part`.
void mirror(Flow& flow, Symmetry symmetry, Part part, const Block& a);
/// A = A + shift I.
void shift_diagonal(Flow& flow, double shift, Part part, const Block& a);

// These set `results`, which is a column of doubles.
void reduce_rows(Flow& flow, const RowFold& fold, Part part, const Block& a, const Block& results);
void row_dots(Flow& flow, const Block& a, const Block& b, const Block& results);
void diagonal(Flow& flow, const Block& a, const Block& results,
              Reduction part = Reduction::diagonal);

void scan_diagonal(Flow& flow, const Block& a, Report& diagonal);

}  // namespace tilesolve::detail::algorithms
