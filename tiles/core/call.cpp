#include "tiles/core/call.hpp"

namespace tilesolve::detail {

Precision Call::precision() const {
  const KernelFacts::Typed operand = facts().typed_by;
  if (operand == KernelFacts::Typed::none) return Precision::Double;
  return (operand == KernelFacts::Typed::first ? operands[0] : last()).precision();
}

double flops_of(const Call& call) {
  return call.facts().operations(call) * (is_complex(call.precision()) ? 4 : 1);
}

}  // namespace tilesolve::detail
