#include "kernels/cuda/dispatch.hpp"

#include "kernels/cuda/copy.hpp"
#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/strips.hpp"
#include "kernels/cuda/triangles.hpp"
#include "kernels/recursive.hpp"

namespace tilesolve::detail::gpu {
namespace {

template <Element T>
void run_as(Stream& stream, const Call& call) {
  const Operation& operation = call.operation;
  const auto& [a, b, c, d] = call.operands;
  Triangles<T> kernels(stream);
  switch (operation.kernel) {
    case Kernel::gemm:
      return kernels.gemm(operation, a, b, c);
    case Kernel::herk:
      return kernels.herk(operation, a, c);
    case Kernel::hemm:
      return kernels.hemm(operation, a, b, c);
    case Kernel::trsm:
      return kernels.trsm(operation, a.square(), b);
    case Kernel::trmm:
      return kernels.trmm(operation, a, b);
    case Kernel::potrf:
    case Kernel::trtri:
    case Kernel::lauum:
      return recursive::run(kernels, operation, a);
    case Kernel::lacpy:
      return copy(stream, operation.part, a, b);
    case Kernel::generate:
      return generate(stream, operation, a);
    case Kernel::geadd:
      return geadd(stream, call);
    case Kernel::mirror:
      return mirror(stream, operation, a);
    case Kernel::reduce_rows:
      return reduce_rows(stream, call);
    case Kernel::max_abs:
      return max_abs(stream, operation.part, a, operation.report);
    case Kernel::scan_diagonal:
      return scan_diagonal(stream, a, operation.report);
    case Kernel::getrf:
      return Strips<T>(stream).getrf(LuPanel(call));
    case Kernel::plan_swaps:
      return plan_swaps(stream, operation, a, b);
    case Kernel::laswp:
      return laswp(stream, call);
    case Kernel::geqrf:
      return Strips<T>(stream).geqrf(QrPanel(call));
    case Kernel::scale_rows:
      return scale_rows(stream, operation.conjugates, a, b);
    case Kernel::balance:
      return balance(stream, a, b, c);
    case Kernel::to_residues:
      return to_residues(stream, call);
    case Kernel::residue_gemm:
    case Kernel::residue_herk:
      return residue_product(stream, call);
    case Kernel::add_non_finite:
      return add_non_finite(stream, call);
    case Kernel::count:
      return;
  }
}

}  // namespace

void run(Stream& stream, const Call& call, std::span<std::byte> workspace) {
  const CurrentGpu current(stream.gpu());
  stream.borrow_workspace(workspace);
  with_element_type(call.precision(), [&]<class T>() { run_as<T>(stream, call); });
}

}  // namespace tilesolve::detail::gpu
