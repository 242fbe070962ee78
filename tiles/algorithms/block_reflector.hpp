#pragma once

#include "tiles/algorithms/general.hpp"

namespace tilesolve::detail::algorithms {

/// The product H of one panel's reflectors, or its adjoint. With their vectors in V and D =
/// diag(tau),
///
///     H C = C - V W,  where  (I + the strict upper triangle of D V^H V) W = D V^H C,
///
/// and H^H takes D^H and the lower triangle. This is the UT transform (Joffrain and others, 2006),
/// multiplied through by D so that tau may be zero.
class BlockReflector {
 public:
  /// The purposes of the workspaces. Two steps are under way at once, so some come in pairs.
  enum Purpose { head, gram = head + 2, coefficients = gram + 2, first_unused };

  /// Of panel k. This emits what all the applications share.
  BlockReflector(Flow& flow, Op op, const Block& a, const Block& tau, Index k,
                 const Workspace& workspace);

  /// To some columns of a matrix with A's rows.
  void apply(const Block& c, Range cols, bool urgent = false) const;

 private:
  void project(const Block& c_head, const Block& c_tail, const Block& result, bool urgent) const;

  Flow& flow_;
  const Workspace& workspace_;
  Index k_;
  Part triangle_;
  Block tau_;
  /// V is a copy of the diagonal tile with its ones and zeros written out, and A's own tiles below.
  Block head_;
  Block tail_;
  Block gram_;
};

}  // namespace tilesolve::detail::algorithms
