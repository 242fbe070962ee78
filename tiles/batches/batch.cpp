#include "tilesolve/batch.hpp"

#include <algorithm>
#include <string>

#include "tiles/batches/direct.hpp"
#include "tiles/batches/one_by_one.hpp"
#include "tiles/batches/posed.hpp"

namespace tilesolve {

using namespace detail;

namespace {

// What enqueue() would have to refuse, or null.
const char* host_branch_in(const Posed& posed) {
  if (posed.has_automatic_jitter()) return "an automatic jitter";
  if (posed.batch.routine == BatchRoutine::MixedSolve) return "a mixed-precision solve";
  if (engine_of(posed.context).arithmetic() == Arithmetic::Residues)
    return "arithmetic by residues";
  return nullptr;
}

std::size_t bytes_to_run(const Posed& posed) {
  return posed.is_direct() ? Direct(posed, posed.call).workspace_bytes()
                           : one_by_one_workspace_bytes(posed);
}

void run_posed(const Posed& posed, std::span<std::byte> workspace, BatchOutcome& outcome) {
  if (posed.is_direct()) {
    const Direct direct(posed, posed.call);
    direct.run(posed.workspace(workspace, direct.workspace_bytes()), outcome);
  } else {
    run_one_by_one(posed, posed.workspace(workspace, one_by_one_workspace_bytes(posed)), outcome);
  }
}

}  // namespace

Completion best_completion(const Context& context, const Batch& batch) {
  const Posed posed(context, batch);
  const bool suits_stream =
      posed.on_gpu && !posed.is_empty() && posed.is_direct() && host_branch_in(posed) == nullptr;
  return suits_stream ? Completion::InStreamOrder : Completion::Wait;
}

std::size_t workspace_bytes(const Context& context, const Batch& batch, Completion completion) {
  const Posed posed(context, batch);
  if (posed.is_empty()) return 0;
  if (completion == Completion::Wait) return bytes_to_run(posed);
  return posed.on_gpu ? Direct(posed, posed.call).workspace_bytes() : 0;
}

BatchOutcome run(const Context& context, const Batch& batch, std::span<std::byte> workspace) {
  const Posed posed(context, batch);
  BatchOutcome outcome;
  outcome.info.resize(batch.count);
  if (posed.has_automatic_jitter() || batch.routine == BatchRoutine::MixedSolve)
    outcome.details.resize(batch.count);
  if (posed.is_empty()) return outcome;

  context.wait();
  posed.await_host_arrays(engine_of(context).stream());
  KeptMemory& kept = engine_of(posed.nearest).kept_memory();
  try {
    run_posed(posed, workspace, outcome);
  } catch (...) {
    kept.trim();
    throw;
  }
  kept.trim();
  return outcome;
}

void enqueue(const Context& context, const Batch& batch, void* cuda_stream, std::int32_t* info,
             std::span<std::byte> workspace) {
  const Posed posed(context, batch);
  if (batch.count == 0) return;
  if (batch.n == 0)
    throw InvalidArgument("a stream-ordered call needs matrices of order 1 or more");
  if (const char* branch = host_branch_in(posed)) {
    throw InvalidArgument(std::string(branch) +
                          " has to wait for the GPU, so a stream-ordered call cannot have it");
  }
  const Space space = engine_of(context).placer().executor()->space_of(info);
  if (info == nullptr || (posed.on_gpu ? space != posed.device
                                       : context.backend() == Backend::Cuda && is_device(space)))
    throw InvalidArgument("info must be in the same memory as the batch's arrays");
  if (!posed.on_gpu) {
    posed.await_host_arrays(cuda_stream);
    std::ranges::copy(run(context, batch).info, info);
    return;
  }
  const Direct direct(posed, posed.call);
  require_workspace(workspace, direct.workspace_bytes());
  direct.enqueue(cuda_stream, info, workspace);
}

}  // namespace tilesolve
