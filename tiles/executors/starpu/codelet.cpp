#include "tiles/executors/starpu/codelet.hpp"

#include <span>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/starpu/gpu_worker.hpp"

namespace tilesolve::detail::starpu {
namespace {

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

}  // namespace tilesolve::detail::starpu
