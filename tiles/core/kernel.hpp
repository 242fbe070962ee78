#pragma once

#include "tilesolve/types.hpp"

namespace tilesolve::detail {

struct Call;

/// Each has a row in the table in kernel.cpp. r, c and v are columns of doubles; ipiv and plan are
/// columns of row numbers, from 0.
enum class Kernel {
  gemm,            ///< (A, B, C): C = alpha A B + beta C
  herk,            ///< (A, A^H, C): the same, on one triangle of C
  hemm,            ///< (A, B, C): the same, with A Hermitian and on either side
  trsm,            ///< (A, B): B = alpha inv(A) B, with A triangular and on either side
  trmm,            ///< (A, B): B = alpha A B, likewise
  potrf,           ///< (A): reports the first bad pivot and the sum of the pivots' logarithms
  trtri,           ///< (A)
  lauum,           ///< (A)
  lacpy,           ///< (A, B): B = A
  generate,        ///< (A): A = the pattern + beta A
  geadd,           ///< (A, B) or (A, r, c, B): B = diag(r) A diag(c) + beta B, in B's precision
  mirror,          ///< (A): fills the other triangle from the given one
  reduce_rows,     ///< (A, v) or (A, B, v): folds each row into its entry of v
  max_abs,         ///< (A): reports the largest magnitude
  scan_diagonal,   ///< (A): reports the first entry that is zero or not finite, and the sum
  getrf,           ///< (ipiv, A), or (A) for no pivoting: factors a panel
  plan_swaps,      ///< (ipiv, plan): restates a panel's swaps, as kernels/swaps.hpp says
  laswp,           ///< (plan, A) swaps rows within the top tile A; (plan, A, B), between A and B
  geqrf,           ///< (tau, W, W, A): factors a panel, with two tiles to work in
  scale_rows,      ///< (tau, A): A = diag(tau) A
  balance,         ///< (r, c, e): exponents e that equalize columns whose maxima are r and c
  to_residues,     ///< (A, R) or (A, e, R): the records of A diag(2^e); on the right, of 2^-e
  residue_gemm,    ///< (R, S, C): C = alpha A B^T + beta C, given the records of A and of B
  residue_herk,    ///< (R, R, C): the same, on one triangle of C
  add_non_finite,  ///< (A, B, C): C += alpha A B, where A's row or B's column is not finite
  count,           ///< not a kernel, and always the last
};

/// All that the layers between an algorithm and the dispatchers know of a kernel.
struct KernelFacts {
  enum class Kind {
    /// May be cut into single tiles.
    update,
    /// Its last operand is a panel, which it needs as one plain array. It is never cut.
    panel,
    /// Its operands may lie in different spaces. Placement makes these, and no algorithm does.
    copy,
  };
  /// The operand whose precision it computes in. With `none`, it is the same in every precision.
  enum class Typed { first, last, none };

  Kernel kernel;
  const char* name;
  Kind kind;
  Typed typed_by;
  /// Its operations, counting a complex one like a real one. 0 where memory bounds its speed.
  double (*operations)(const Call&);
  /// What a piece of a triangular result becomes where it lies off the diagonal.
  Kernel off_diagonal;
  /// The most columns of its result that one call should take, rounded up to whole tiles.
  Index widest_piece;
  /// It shows that its flow does O(N^3) work, which repays copying a misaligned array.
  bool repays_alignment;
};

const KernelFacts& facts_of(Kernel kernel);

}  // namespace tilesolve::detail
