#include "kernels/cuda/dispatch.hpp"

#include "kernels/cuda/copy.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/triangles.hpp"
#include "kernels/recursive.hpp"

namespace tilesolve::detail::gpu {
namespace {

template <Element T>
void run_as(Stream& stream, const Call& call) {
  const Operation& operation = call.operation;
  const auto& [a, b, c] = call.operands;
  Triangles<T> kernels(stream);
  switch (operation.kernel) {
    case Kernel::gemm:
      return kernels.gemm(operation, a, b, c);
    case Kernel::herk:
      return kernels.herk(operation, a, c);
    case Kernel::hemm:
      return kernels.hemm(operation, a, b, c);
    case Kernel::trsm:
      return kernels.trsm(operation, a, b);
    case Kernel::trmm:
      return kernels.trmm(operation, a, b);
    case Kernel::potrf:
      return recursive::potrf(kernels, operation.part, a, operation.report);
    case Kernel::trtri:
      return recursive::trtri(kernels, operation.part, operation.diag, a);
    case Kernel::lauum:
      return recursive::lauum(kernels, operation.part, a);
    case Kernel::lacpy:
      return copy(stream, operation.part, a, b);
    case Kernel::generate:
      return generate(stream, operation, a);
    case Kernel::abs_row_sums:
      return abs_row_sums(stream, operation.part, a, b.as<double>());
    case Kernel::max_abs:
      return max_abs(stream, operation.part, a, operation.report);
    case Kernel::scan_diagonal:
      return scan_diagonal(stream, a, operation.report);
  }
}

}  // namespace

void run(Stream& stream, const Call& call) {
  with_element_type(call.operands[0].precision, [&]<class T>() { run_as<T>(stream, call); });
}

}  // namespace tilesolve::detail::gpu
