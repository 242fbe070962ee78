#pragma once

#include <nanobind/nanobind.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tilesolve/context.hpp"
#include "tilesolve/lu.hpp"

namespace tilesolve::python {

using Stream = std::uintptr_t;

/// A Context inside an interpreter: with its signals, its garbage collector and its forks.
/// Every member is called with the GIL held.
class Session {
 public:
  Session(const ContextOptions& options, std::optional<Arithmetic> arithmetic);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

  /// Runs `work` to its end without the GIL, in order with a CUDA stream. If a signal's handler
  /// raises meanwhile, the work stops and that exception is thrown.
  void run(Stream stream, const std::function<void(Context&)>& work);

  /// For work that only puts calls on a stream.
  void without_waiting(const std::function<void(Context&)>& work);

  /// Those of the calls since this was last asked.
  std::vector<Warning> take_warnings() { return std::exchange(warnings_, {}); }

  /// Destroys a factor, which uses the context, as soon as no call is running.
  void retire(Lu factor);

 private:
  struct State {
    std::optional<Context> context;
    std::vector<Lu> retired;
  };

  [[nodiscard]] bool lost_to_fork() const;
  /// Marks the session as busy.
  Context& enter();

  std::unique_ptr<State> state_;
  std::vector<Warning> warnings_;
  pid_t process_;
  bool on_gpu_ = false;
  bool busy_ = false;
};

template <class Work>
auto result_of(Session& session, Stream stream, Work work) {
  std::optional<std::invoke_result_t<Work, Context&>> result;
  session.run(stream, [&](Context& context) { result.emplace(work(context)); });
  return std::move(*result);
}

/// A factorization that any thread may drop at any time.
class LuFactors {
 public:
  LuFactors(std::shared_ptr<Session> session, Lu factors)
      : session_(std::move(session)), factors_(std::move(factors)) {}
  LuFactors(const LuFactors&) = delete;
  LuFactors& operator=(const LuFactors&) = delete;
  ~LuFactors() { session_->retire(std::move(factors_)); }

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Lu& get() const { return factors_; }

 private:
  std::shared_ptr<Session> session_;
  Lu factors_;
};

/// Ends this thread's OpenMP workers, for which a forked child would wait for ever.
void stop_workers();

}  // namespace tilesolve::python
