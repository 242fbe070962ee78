#include "bindings/lapack/worker.hpp"

#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "bindings/lapack/general_call.hpp"
#include "bindings/lapack/triangle_call.hpp"
#include "tiles/core/names.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::lapack {
namespace {

template <class Visitor>
auto with_call(const Request& request, Context& context, Index tile_size, Visitor visit) {
  const Arrays arrays(request, context, tile_size);
  return request.is_general() ? visit(GeneralCall(request, arrays))
                              : visit(TriangleCall(request, arrays));
}

// Work goes on past a bad pivot, which must not trip the caller's floating-point traps.
class MaskedTraps {
 public:
  MaskedTraps() { std::feholdexcept(&callers_); }
  ~MaskedTraps() { std::fesetenv(&callers_); }
  MaskedTraps(const MaskedTraps&) = delete;
  MaskedTraps& operator=(const MaskedTraps&) = delete;

 private:
  std::fenv_t callers_{};
};

// Set once there is no device to use: none was found, it has failed, or CUDA is shutting down.
std::atomic<bool> retired = false;

// The process's one context. It is never destroyed, since it would outlive CUDA.
class Worker {
 public:
  std::optional<int> work(const Request& request, const Settings& settings) {
    const std::scoped_lock lock(mutex_);
    const MaskedTraps masked_traps;
    if (context_ == nullptr && !retired) start(settings);
    if (retired) return std::nullopt;

    const auto began = std::chrono::steady_clock::now();
    const Index tasks_before = context_->statistics().tasks;
    try {
      std::optional<int> info;
      context_->run_to_end([&] {
        info = with_call(request, *context_, settings.tile_size,
                         [](const auto& call) { return call.run(); });
      });
      if (info && settings.verbose) log(request, *info, std::chrono::steady_clock::now() - began);
      return info;
    } catch (const std::exception& error) {
      if (dynamic_cast<const DeviceError*>(&error) != nullptr) retired = true;
      if (context_->statistics().tasks > tasks_before) return give_up(request, error);
      if (!std::exchange(has_warned_, true) || retired || settings.verbose) {
        std::fprintf(stderr, "tilesolve: a call goes to the system's LAPACK: %s\n", error.what());
      }
      return std::nullopt;
    }
  }

 private:
  void start(const Settings& settings) {
    const auto retire = [](bool aloud, const char* reason) {
      retired = true;
      if (aloud) std::fprintf(stderr, "tilesolve: calls go to the system's LAPACK: %s\n", reason);
    };
    try {
      context_ = new Context({.backend = settings.backend});
      const bool accepts_cpu = settings.backend == Backend::Cpu || settings.min_n.has_value();
      if (context_->backend() == Backend::Cpu && !accepts_cpu) {
        retire(settings.verbose, context_->description().c_str());
      }
      // This runs before CUDA's own exit handlers, which have just been registered.
      if (context_->backend() == Backend::Cuda) std::atexit([] { retired = true; });
    } catch (const std::exception& error) {
      retire(true, error.what());
    }
  }

  [[nodiscard]] int give_up(const Request& request, const std::exception& error) const {
    std::fprintf(stderr, "tilesolve: %s failed part way, and its result is NaN: %s\n",
                 name_of(request).data(), error.what());
    with_call(request, *context_, 0, [](const auto& call) { call.fill_with_nan(); });
    return failure_info;
  }

  void log(const Request& request, int info, std::chrono::duration<double, std::milli> time) const {
    std::array<char, 32> first{};  // the argument that comes before n
    if (!request.is_general()) {
      std::snprintf(first.data(), first.size(), " uplo=%c", request.uplo);
    } else if (request.routine == Routine::getrs) {
      std::snprintf(first.data(), first.size(), " trans=%c", request.trans);
    } else if (request.routine == Routine::getrf) {
      std::snprintf(first.data(), first.size(), " m=%ld", request.m);
    }
    std::array<char, 32> nrhs{};
    if (request.solves()) std::snprintf(nrhs.data(), nrhs.size(), " nrhs=%ld", request.nrhs);
    std::fprintf(stderr, "tilesolve: %s%s n=%ld%s info=%d on %s in %.3f ms\n",
                 name_of(request).data(), first.data(), request.n, nrhs.data(), info,
                 detail::name_of(context_->backend()).data(), time.count());
  }

  std::mutex mutex_;
  Context* context_ = nullptr;
  bool has_warned_ = false;
} worker;

}  // namespace
}  // namespace tilesolve::lapack

bool tilesolve_lapack_work(const tilesolve::lapack::Request& request,
                           const tilesolve::lapack::Settings& settings, int& info) noexcept {
  const std::optional<int> result = tilesolve::lapack::worker.work(request, settings);
  if (result) info = *result;
  return result.has_value();
}
