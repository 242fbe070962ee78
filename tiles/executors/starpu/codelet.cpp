#include "tiles/executors/starpu/codelet.hpp"

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tiles/executors/starpu/memory_watch.hpp"

namespace tilesolve::detail::starpu {
namespace {

void run_codelet(void** buffers, void* argument) noexcept {
  CodeletArgument packed;
  starpu_codelet_unpack_args(argument, &packed);
  Call& call = packed.call;
  for (int i = 0; i < call.operand_count; ++i) {
    View& view = call.operands[i];
    if (view.bytes() == 0) continue;
    const auto& tile = *static_cast<const starpu_matrix_interface*>(*buffers++);
    view.data = reinterpret_cast<std::byte*>(tile.ptr);  // NOLINT(performance-no-int-to-ptr)
    view.data += packed.first_rows[i] * element_bytes(view.type);
    view.ld = static_cast<Index>(tile.ld);
  }
  FlowState& state = *packed.state;
  try {
    if (!state.has_failed) state.gpu != nullptr ? state.gpu->run(call) : host::run(call);
  } catch (...) {
    if (!state.has_failed.exchange(true)) state.failure = std::current_exception();
  }
  state.flops += flops_of(call);
  MemoryWatch::note_progress();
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
