#include "tiles/algorithms/block_reflector.hpp"

namespace tilesolve::detail::algorithms {

BlockReflector::BlockReflector(Flow& flow, Op op, const Block& a, const Block& tau, Index k,
                               const Workspace& workspace)
    : flow_(flow),
      workspace_(workspace),
      k_(k),
      triangle_(op == Op::NoTrans ? Part::Upper : Part::Lower),
      tau_(op == Op::NoTrans ? tau(k, 0) : conjugate(tau(k, 0))),
      tail_(a(after(k), k)) {
  const Index count = tau_.rows();
  const auto turn = static_cast<int>(k % 2);
  head_ = work_like(a, workspace, head + turn, a(k, k).rows(), count);
  gram_ = work_like(a, workspace, gram + turn, count, count);
  flow.urgent().geadd(Part::Full, a(k, k), 0, head_);
  flow.urgent().generate({.shift = 1}, Part::Upper, head_);
  project(head_, tail_, gram_, true);
}

void BlockReflector::apply(const Block& c, Range cols, bool urgent) const {
  const Block c_head = c(k_, cols);
  const Block c_tail = c(after(k_), cols);
  if (c_head.empty()) return;
  const Block w = work_like(c, workspace_, coefficients, tau_.rows(), c.cols())(0, cols);
  project(c_head, c_tail, w, urgent);
  flow_.urgent_if(urgent).trsm(Side::Left, triangle_, Diag::Unit, 1, gram_, w);
  flow_.urgent_if(urgent).gemm(-1, head_, w, 1, c_head);
  flow_.urgent_if(urgent).gemm(-1, tail_, w, 1, c_tail);
}

// D V^H C.
void BlockReflector::project(const Block& c_head, const Block& c_tail, const Block& result,
                             bool urgent) const {
  flow_.urgent_if(urgent).gemm(1, adjoint(head_), c_head, 0, result);
  flow_.urgent_if(urgent).gemm(1, adjoint(tail_), c_tail, 1, result);
  flow_.urgent_if(urgent).scale_rows(tau_, result);
}

}  // namespace tilesolve::detail::algorithms
