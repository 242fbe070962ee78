#include "bindings/python/session.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <exception>
#include <tuple>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::python {

Session::Session(const ContextOptions& options, std::optional<Arithmetic> arithmetic)
    : state_(std::make_unique<State>()), process_(getpid()) {
  const nanobind::gil_scoped_release unlocked;
  on_gpu_ = state_->context.emplace(options).backend() == Backend::Cuda;
  if (arithmetic) state_->context->set_arithmetic(*arithmetic);
  state_->context->set_warning_handler(
      [this](const Warning& warning) { warnings_.push_back(warning); });
}

Session::~Session() {
  if (lost_to_fork()) std::ignore = state_.release();
}

bool Session::lost_to_fork() const { return on_gpu_ && process_ != getpid(); }

Context& Session::enter() {
  if (lost_to_fork()) {
    throw DeviceError("CUDA does not survive a fork; start the process with the 'spawn' method");
  }
  // Other threads wait at a lock on the Python side, so this is a signal's handler.
  if (busy_) throw Error("tilesolve cannot be called from inside one of its own calls");
  busy_ = true;
  return *state_->context;
}

void Session::without_waiting(const std::function<void(Context&)>& work) {
  Context& context = enter();
  try {
    work(context);
  } catch (...) {
    busy_ = false;
    throw;
  }
  busy_ = false;
}

void Session::run(Stream stream, const std::function<void(Context&)>& work) {
  Context& context = enter();
  std::exception_ptr from_signal;
  std::exception_ptr from_work;
  {
    const nanobind::gil_scoped_release unlocked;
    try {
      context.set_stream(reinterpret_cast<void*>(stream));  // NOLINT(performance-no-int-to-ptr)
      context.set_interrupt([&from_signal] {
        const nanobind::gil_scoped_acquire locked;
        if (!from_signal && PyErr_CheckSignals() != 0) {
          from_signal = std::make_exception_ptr(nanobind::python_error());
        }
        return from_signal != nullptr;
      });
      context.run_to_end([&] { work(context); });
    } catch (...) {
      from_work = std::current_exception();
    }
    context.set_interrupt({});
  }
  busy_ = false;
  context.set_stream(nullptr);  // the framework may destroy its stream
  state_->retired.clear();
  if (from_signal || from_work) std::rethrow_exception(from_signal ? from_signal : from_work);
}

void Session::retire(Lu factor) {
  if (busy_ || lost_to_fork()) state_->retired.push_back(std::move(factor));
}

void stop_workers() {
  // By name, since the runtime in use may be an older one that a framework brought.
  constexpr int soft_pause = 1;
  if (void* pause = dlsym(RTLD_DEFAULT, "omp_pause_resource_all")) {
    reinterpret_cast<int (*)(int)>(pause)(soft_pause);
  }
}

}  // namespace tilesolve::python
