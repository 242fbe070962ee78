#include "tiles/core/call.hpp"

namespace tilesolve::detail {

const char* name_of(Kernel kernel) {
  constexpr std::array names{"gemm",  "herk",   "hemm",        "trsm",    "trmm",
                             "potrf", "trtri",  "lauum",       "lacpy",   "generate",
                             "geadd", "mirror", "reduce_rows", "max_abs", "scan_diagonal"};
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
    default:
      return 0;
  }
}

}  // namespace tilesolve::detail
