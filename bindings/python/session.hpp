#pragma once

#include <nanobind/nanobind.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tilesolve/cholesky.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/lu.hpp"

namespace tilesolve::python {

using Stream = std::uintptr_t;
using Factorization = std::variant<Cholesky, Lu>;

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

  /// Those of the calls since this was last asked.
  std::vector<Warning> take_warnings() { return std::exchange(warnings_, {}); }

  /// Destroys a factor, which uses the context, as soon as no call is running.
  void retire(Factorization factor);

 private:
  struct State {
    std::optional<Context> context;
    std::vector<Factorization> retired;
  };

  [[nodiscard]] bool lost_to_fork() const;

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
template <class Factors>
class Retained {
 public:
  Retained(std::shared_ptr<Session> session, Factors factors)
      : session_(std::move(session)), factors_(std::move(factors)) {}
  Retained(const Retained&) = delete;
  Retained& operator=(const Retained&) = delete;
  ~Retained() { session_->retire(std::move(factors_)); }

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Factors& get() const { return factors_; }

 private:
  std::shared_ptr<Session> session_;
  Factors factors_;
};

/// Ends this thread's OpenMP workers, for which a forked child would wait for ever.
void stop_workers();

}  // namespace tilesolve::python
