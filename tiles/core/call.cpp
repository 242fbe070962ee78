#include "tiles/core/call.hpp"

namespace tilesolve::detail {

namespace {

double flops_of_lu(const View& a) {
  const auto shorter = static_cast<double>(std::min(a.rows, a.cols));
  const auto longer = static_cast<double>(std::max(a.rows, a.cols));
  return shorter * shorter * (longer - shorter / 3) * (is_complex(a.precision) ? 4 : 1);
}

}  // namespace

const char* name_of(Kernel kernel) {
  constexpr std::array names{"gemm",  "herk",       "hemm",        "trsm",    "trmm",
                             "potrf", "trtri",      "lauum",       "lacpy",   "generate",
                             "geadd", "mirror",     "reduce_rows", "max_abs", "scan_diagonal",
                             "getrf", "plan_swaps", "laswp",       "geqrf",   "scale_rows"};
  return names.at(static_cast<std::size_t>(kernel));
}

double flops_of(const Call& call) {
  const View& result = call.last();
  const double volume = static_cast<double>(result.rows) * static_cast<double>(result.cols) *
                        static_cast<double>(call.operands[0].op_cols()) *
                        (is_complex(result.precision) ? 4 : 1);
  switch (call.operation.kernel) {
    case Kernel::gemm:
    case Kernel::hemm:
      return 2 * volume;
    case Kernel::herk:
    case Kernel::trsm:
    case Kernel::trmm:
      return volume;
    case Kernel::potrf:
    case Kernel::trtri:
    case Kernel::lauum:
      return volume / 3;
    case Kernel::getrf:
      return flops_of_lu(result);
    case Kernel::geqrf:
      return 2 * flops_of_lu(result);
    default:
      return 0;
  }
}

}  // namespace tilesolve::detail
