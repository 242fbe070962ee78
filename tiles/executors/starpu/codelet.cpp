#include "tiles/executors/starpu/codelet.hpp"

#include <span>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/starpu/gpu_worker.hpp"

namespace tilesolve::detail::starpu {
namespace {

void run_codelet(void** buffers, void* argument) noexcept {
  CodeletArgument packed;
  starpu_codelet_unpack_args(argument, &packed);
  Call& call = packed.call;
  for (View& view : std::span(call.operands).first(call.operand_count)) {
    if (view.bytes() == 0) continue;
    const auto& tile = *static_cast<const starpu_matrix_interface*>(*buffers++);
    view.data = reinterpret_cast<std::byte*>(tile.ptr);  // NOLINT(performance-no-int-to-ptr)
    view.ld = static_cast<Index>(tile.ld);
  }
  FlowState& state = *packed.state;
  try {
    if (!state.has_failed) state.gpu != nullptr ? state.gpu->run(call) : host::run(call);
  } catch (...) {
    if (!state.has_failed.exchange(true)) state.failure = std::current_exception();
  }
  state.flops += flops_of(call);
  state.throttle.finish_task();
}

}  // namespace

// A rank has workers of one kind only, so the same function serves both.
starpu_codelet& codelet() {
  static starpu_codelet generic = [] {
    starpu_codelet made{};
    made.name = "tilesolve";
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.cpu_funcs[0] = run_codelet;
    made.cuda_funcs[0] = run_codelet;
    made.cuda_flags[0] = STARPU_CUDA_ASYNC;
    return made;
  }();
  return generic;
}

}  // namespace tilesolve::detail::starpu
