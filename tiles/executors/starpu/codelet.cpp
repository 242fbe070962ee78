#include "tiles/executors/starpu/codelet.hpp"

#include <algorithm>
#include <string>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {
namespace {

// These take single tiles, and write only the last.
constexpr std::array supported_kernels{
    Kernel::gemm,   Kernel::herk,        Kernel::hemm,    Kernel::trsm,         Kernel::trmm,
    Kernel::potrf,  Kernel::trtri,       Kernel::lauum,   Kernel::generate,     Kernel::geadd,
    Kernel::mirror, Kernel::reduce_rows, Kernel::max_abs, Kernel::scan_diagonal};

void run_errand(void** buffers, void* argument) noexcept {
  Errand errand;
  starpu_codelet_unpack_args(argument, &errand);
  Call& call = errand.call;
  for (View& view : std::span(call.operands).first(call.operand_count)) {
    if (view.bytes() == 0) continue;
    const auto& tile = *static_cast<const starpu_matrix_interface*>(*buffers++);
    view.data = reinterpret_cast<std::byte*>(tile.ptr);  // NOLINT(performance-no-int-to-ptr)
    view.ld = static_cast<Index>(tile.ld);
  }
  Bench& bench = *errand.bench;
  try {
    if (!bench.has_failed) bench.gpu != nullptr ? bench.gpu->run(call) : host::run(call);
  } catch (...) {
    if (!bench.has_failed.exchange(true)) bench.failure = std::current_exception();
  }
  bench.flops += flops_of(call);
  bench.throttle.finish_task();
}

}  // namespace

// A rank has workers of one kind only, so the same function serves both.
starpu_codelet& codelet() {
  static starpu_codelet generic = [] {
    starpu_codelet made{};
    made.name = "tilesolve";
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.cpu_funcs[0] = run_errand;
    made.cuda_funcs[0] = run_errand;
    made.cuda_flags[0] = STARPU_CUDA_ASYNC;
    return made;
  }();
  return generic;
}

void require_supported(std::span<const Task> tasks) {
  for (const Task& task : tasks) {
    // GETRI's own kernels would run, but not the swaps that must follow them.
    if (std::ranges::count(supported_kernels, task.operation.kernel) > 0 &&
        std::string_view(task.stage) != "GETRI")
      continue;
    throw InvalidArgument(std::string("the StarPU back end has no ") + task.stage +
                          "; it runs the Cholesky family and tile BLAS");
  }
}

}  // namespace tilesolve::detail::starpu
