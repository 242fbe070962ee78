#include "bindings/lapack/worker.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::lapack {
namespace {

template <Element T>
class Call {
 public:
  explicit Call(const Request& request)
      : request_(request), uplo_(upper_case(request.uplo) == 'L' ? Uplo::Lower : Uplo::Upper) {}

  /// Returns `info`, or nothing for a matrix that LAPACK accepts and the library does not.
  std::optional<int> run(Context& context, Index tile_size) const {
    const Matrix a = context.wrap(&at(0, 0), request_.n, request_.n, request_.lda, tile_size);
    const auto b = [&] {
      return context.wrap(rhs(0), request_.n, request_.nrhs, request_.ldb, tile_size);
    };
    switch (request_.routine) {
      case Routine::potrf:
        return factor(context, [&] { potrf(uplo_, a); });
      case Routine::posv:
        return factor(context, [&] { posv(uplo_, a, b()); });
      case Routine::potri:
        return invert(context, [&] { potri(uplo_, a); });
      case Routine::trtri:
        return invert(context, [&] { trtri(uplo_, diag(), a); });
      case Routine::potrs:
        potrs(uplo_, a, b());
        break;
      case Routine::lauum:
        lauum(uplo_, a);
        break;
    }
    context.wait();
    return 0;
  }

  /// Fills the results with NaN, since many programs do not look at `info`.
  void spoil() const {
    const T nan(std::numeric_limits<float>::quiet_NaN());
    for (Index j = 0; j < request_.nrhs; ++j) std::fill_n(rhs(j), request_.n, nan);
    if (request_.routine == Routine::potrs) return;
    const Index skipped = diag() == Diag::Unit ? 1 : 0;
    for (Index j = 0; j < request_.n; ++j) {
      for (Index i = j + skipped; i < request_.n; ++i) {
        (uplo_ == Uplo::Lower ? at(i, j) : at(j, i)) = nan;
      }
    }
  }

 private:
  [[nodiscard]] T& at(Index i, Index j) const {
    return static_cast<T*>(request_.a)[i + j * request_.lda];
  }
  [[nodiscard]] T* rhs(Index j) const { return static_cast<T*>(request_.b) + j * request_.ldb; }
  [[nodiscard]] Diag diag() const {
    return upper_case(request_.diag) == 'U' ? Diag::Unit : Diag::NonUnit;
  }

  template <class Start>
  [[nodiscard]] std::optional<int> factor(const Context& context, Start start) const {
    for (Index i = 0; i < request_.n; ++i) {
      if (std::real(at(i, i)) == std::numeric_limits<double>::infinity()) return std::nullopt;
    }
    try {
      start();
      context.wait();
    } catch (const NotPositiveDefinite& error) {
      return static_cast<int>(error.info());
    }
    return 0;
  }

  template <class Start>
  [[nodiscard]] std::optional<int> invert(const Context& context, Start start) const {
    if (diag() == Diag::NonUnit) {
      for (int i = 0; i < request_.n; ++i) {
        if (at(i, i) == T(0)) return i + 1;
      }
      for (int i = 0; i < request_.n; ++i) {
        if (!std::isfinite(std::abs(at(i, i)))) return std::nullopt;
      }
    }
    start();
    try {
      context.wait();
    } catch (const Singular&) {
      // The inverse has overflowed, which is no error in LAPACK.
    }
    return 0;
  }

  const Request& request_;
  Uplo uplo_;
};

template <class Visitor>
auto with_call(const Request& request, Visitor visit) {
  switch (request.precision) {
    case Precision::Single:
      return visit(Call<float>(request));
    case Precision::Double:
      return visit(Call<double>(request));
    case Precision::ComplexSingle:
      return visit(Call<std::complex<float>>(request));
    default:
      return visit(Call<std::complex<double>>(request));
  }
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
      const auto info = with_call(
          request, [&](const auto& call) { return call.run(*context_, settings.tile_size); });
      if (info && settings.verbose) log(request, *info, std::chrono::steady_clock::now() - began);
      return info;
    } catch (const std::exception& error) {
      if (dynamic_cast<const DeviceError*>(&error) != nullptr) retired = true;
      forget_errors();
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

  // What a failed call left behind would otherwise be blamed on the next.
  void forget_errors() const {
    try {
      context_->wait();
    } catch (const std::exception&) {
      // The first error is the one to report.
    }
  }

  static int give_up(const Request& request, const std::exception& error) {
    std::fprintf(stderr, "tilesolve: %s failed part way, and its result is NaN: %s\n",
                 name_of(request).data(), error.what());
    with_call(request, [](const auto& call) { call.spoil(); });
    return failure_info;
  }

  void log(const Request& request, int info, std::chrono::duration<double, std::milli> time) const {
    std::array<char, 24> nrhs{};
    if (request.solves()) std::snprintf(nrhs.data(), nrhs.size(), " nrhs=%d", request.nrhs);
    std::fprintf(stderr, "tilesolve: %s uplo=%c n=%d%s info=%d on %s in %.3f ms\n",
                 name_of(request).data(), request.uplo, request.n, nrhs.data(), info,
                 context_->backend() == Backend::Cuda ? "cuda" : "cpu", time.count());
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
