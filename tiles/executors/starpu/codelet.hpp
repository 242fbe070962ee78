#pragma once

#include <starpu.h>

#include <array>
#include <atomic>
#include <exception>

#include "tiles/core/call.hpp"
#include "tiles/executors/starpu/throttle.hpp"

namespace tilesolve::detail::starpu {

class GpuWorker;

/// What a flow's tasks on one rank share.
struct FlowState {
  Throttle throttle;
  std::atomic<double>& flops;
  GpuWorker* gpu;
  /// After a failure, tasks do nothing, but tiles still move, so that no other rank is stranded.
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure{};
};

/// The codelet's argument. The operands that are not empty come as its buffers, in order.
struct CodeletArgument {
  Call call;
  /// Where each operand begins in its buffer, which may be a whole panel's.
  std::array<Index, max_operands> first_rows{};
  FlowState* state = nullptr;
};

/// The one codelet, which hands a call to the dispatcher of the worker that has taken it.
starpu_codelet& codelet();

}  // namespace tilesolve::detail::starpu
