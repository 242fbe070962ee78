#include "tiles/executors/starpu/codelet.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {
namespace {

// Their kernels would run, but they build on factorizations whose kernels would not.
constexpr std::array<std::string_view, 3> stages_after_lu_or_qr{"GETRI", "UNMQR", "UNGQR"};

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
    if (task.facts().kind == KernelFacts::Kind::update &&
        std::ranges::count(stages_after_lu_or_qr, task.stage) == 0)
      continue;
    throw InvalidArgument(std::string("the StarPU back end has no ") + task.stage +
                          "; it runs the Cholesky family and tile BLAS");
  }
}

}  // namespace tilesolve::detail::starpu
