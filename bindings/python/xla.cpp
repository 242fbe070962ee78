#include "bindings/python/xla.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <vector>

#include "bindings/python/xla_call.hpp"
#include "tilesolve/batch.hpp"

// XLA calls from threads of its own, without the GIL, so these calls have contexts of their own.
// _jax.py makes the operands and attributes. The results are the routine's, the info, and what an
// automatic jitter has added.

namespace tilesolve::python {
namespace {

struct Machine {
  Backend backend;
  std::vector<int> devices;
  std::int64_t device_memory;  // 0 for no budget
  int arithmetic;              // negative for the default

  auto operator<=>(const Machine&) const = default;  // NOLINT(modernize-use-nullptr): no pointer
};

struct SharedContext {
  explicit SharedContext(const Machine& machine) : context(options_for(machine)) {
    if (machine.arithmetic >= 0)
      context.set_arithmetic(static_cast<Arithmetic>(machine.arithmetic));
  }

  static ContextOptions options_for(const Machine& machine) {
    ContextOptions options{machine.backend, machine.devices};
    if (machine.device_memory > 0) options.device_memory = machine.device_memory;
    return options;
  }

  Context context;
  std::mutex in_use;
};

class Contexts {
 public:
  std::shared_ptr<SharedContext> on(const Machine& machine) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<SharedContext>& found = contexts_[machine];
    if (!found) found = std::make_shared<SharedContext>(machine);
    return found;
  }
  void clear() {
    const std::scoped_lock lock(mutex_);
    contexts_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<Machine, std::shared_ptr<SharedContext>> contexts_;
};

// Never destroyed, since XLA may still be running when the process exits.
Contexts& contexts() {
  static auto* const all = new Contexts;
  return *all;
}

Machine machine_for(const XlaCall& call, bool on_gpu) {
  const auto devices = call.array<int>("devices");
  // A small host matrix starts no GPU.
  const bool is_cpu =
      call.scalar<bool>("is_cpu") || (!on_gpu && devices.empty() && call.scalar<bool>("is_small"));
  Machine machine{is_cpu ? Backend::Cpu : Backend::Auto,
                  {devices.begin(), devices.end()},
                  call.scalar<std::int64_t>("device_memory"),
                  call.scalar<int>("arithmetic")};
  if (!on_gpu) return machine;
  if (devices.empty() && !is_cpu) machine.devices = {call.gpu()};
  if (std::ranges::count(machine.devices, call.gpu()) == 0) {
    throw InvalidArgument("the array is on GPU " + std::to_string(call.gpu()) +
                          ", which `devices` leaves out");
  }
  return machine;
}

Precision precision_in(const XLA_FFI_Buffer& buffer) {
  switch (buffer.dtype) {
    case XLA_FFI_DataType_F32:
      return Precision::Single;
    case XLA_FFI_DataType_F64:
      return Precision::Double;
    case XLA_FFI_DataType_C64:
      return Precision::ComplexSingle;
    case XLA_FFI_DataType_C128:
      return Precision::ComplexDouble;
    default:
      throw InvalidArgument("the array is in none of LAPACK's four precisions");
  }
}

Index columns_in(const XLA_FFI_Buffer& buffer) { return buffer.dims[buffer.rank - 1]; }

Stack stack_in(const XLA_FFI_Buffer& buffer) {
  if (buffer.rank < 2) return {};
  const Index cols = columns_in(buffer);
  return Stack::row_major(buffer.data, cols, buffer.dims[buffer.rank - 2] * cols);
}

Batch batch_for(const XlaCall& call) {
  const XLA_FFI_Buffer& a = *call.operand(0);
  const XLA_FFI_Buffer* b = call.operand(1);
  const auto tolerance = call.scalar<double>("tolerance");
  const auto jitter = call.scalar<double>("jitter");
  return {.routine = static_cast<BatchRoutine>(call.scalar<int>("routine")),
          .precision = precision_in(a),
          .count = std::reduce(a.dims, a.dims + a.rank - 2, Index{1}, std::multiplies()),
          .n = columns_in(a),
          .nrhs = b != nullptr ? columns_in(*b) : 0,
          .a = stack_in(a),
          .b = b != nullptr ? stack_in(*b) : Stack{},
          .result = stack_in(call.result(0)),
          .uplo = call.scalar<bool>("lower") ? Uplo::Lower : Uplo::Upper,
          .symmetry_tolerance = std::isnan(tolerance) ? std::nullopt : std::optional(tolerance),
          .jitter = std::isnan(jitter) ? Jitter::automatic() : Jitter::fixed(jitter),
          .checks_overflow = false};
}

// As a column of floats, which is copied bit for bit.
template <class T>
void deliver(Context& context, const std::vector<T>& values, void* target, bool on_gpu) {
  if (!on_gpu) return void(std::ranges::copy(values, static_cast<T*>(target)));
  const auto words = static_cast<Index>(std::span(values).size_bytes() / sizeof(float));
  context.wrap(static_cast<float*>(target), words, 1, words, words)
      .write(0, 0, words, 1, reinterpret_cast<const float*>(values.data()), words);
}

template <class Real>
std::vector<Real> jitters_in(const BatchOutcome& outcome) {
  std::vector<Real> jitters;
  for (const MixedSolution& one : outcome.details) jitters.push_back(static_cast<Real>(one.jitter));
  return jitters;
}

// A large matrix is several times as fast by a flow, and that needs the host until it is done.
void run_and_wait(XlaCall& call, Context& context, const Batch& batch, bool on_gpu) {
  const std::size_t bytes = on_gpu ? workspace_bytes(context, batch, Completion::Wait) : 0;
  const BatchOutcome outcome = run(context, batch, call.scratch(bytes));
  deliver(context, outcome.info, call.result(1).data, on_gpu);
  if (outcome.details.empty()) return;
  const XLA_FFI_Buffer& jitters = call.result(2);
  if (jitters.dtype == XLA_FFI_DataType_F32)
    return deliver(context, jitters_in<float>(outcome), jitters.data, on_gpu);
  deliver(context, jitters_in<double>(outcome), jitters.data, on_gpu);
}

void execute(XlaCall& call, bool on_gpu) {
  const std::shared_ptr<SharedContext> shared = contexts().on(machine_for(call, on_gpu));
  const std::scoped_lock lock(shared->in_use);
  Context& context = shared->context;
  const Batch batch = batch_for(call);
  if (best_completion(context, batch) == Completion::InStreamOrder) {
    return enqueue(context, batch, call.stream(), static_cast<std::int32_t*>(call.result(1).data),
                   call.scratch(workspace_bytes(context, batch, Completion::InStreamOrder)));
  }
  context.set_stream(on_gpu ? call.stream() : nullptr);
  context.run_to_end([&] { run_and_wait(call, context, batch, on_gpu); });
  context.set_stream(nullptr);
}

template <bool on_gpu>
XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) noexcept {
  XlaCall call(*frame);
  try {
    if (!call.answer_inquiry()) execute(call, on_gpu);
    return nullptr;
  } catch (const InvalidArgument& error) {
    return call.error(XLA_FFI_Error_Code_INVALID_ARGUMENT, error.what());
  } catch (const OutOfMemory& error) {
    return call.error(XLA_FFI_Error_Code_RESOURCE_EXHAUSTED, error.what());
  } catch (const std::exception& error) {
    return call.error(XLA_FFI_Error_Code_INTERNAL, error.what());
  }
}

}  // namespace

void bind_xla(nanobind::module_& module) {
  module.def("xla_handler", [](bool on_gpu) {
    XLA_FFI_Handler* handler = on_gpu ? &handle<true> : &handle<false>;
    return nanobind::capsule(reinterpret_cast<void*>(handler));
  });
  module.def("drop_xla_contexts", [] { contexts().clear(); });
}

}  // namespace tilesolve::python
