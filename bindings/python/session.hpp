#pragma once

#include <nanobind/nanobind.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tilesolve/cholesky.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::python {

/// A Context inside an interpreter: with its signals, its garbage collector and its forks.
/// Every member is called with the GIL held.
class Session {
 public:
  explicit Session(const ContextOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

  /// Runs `work` to its end without the GIL, in order with a CUDA stream. If a signal's handler
  /// raises meanwhile, the work stops and that exception is thrown.
  void run(std::uintptr_t stream, const std::function<void(Context&)>& work);

  /// Destroys a factor, which uses the context, as soon as no call is running.
  void retire(Cholesky factor);

 private:
  struct State {
    std::optional<Context> context;
    std::vector<Cholesky> retired;
  };

  [[nodiscard]] bool lost_to_fork() const;

  std::unique_ptr<State> state_;
  pid_t process_;
  bool on_gpu_ = false;
  bool busy_ = false;
};

/// A Cholesky that any thread may drop at any time.
class Factor {
 public:
  Factor(std::shared_ptr<Session> session, Cholesky cholesky);
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  ~Factor();

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Cholesky& cholesky() const { return cholesky_; }

 private:
  std::shared_ptr<Session> session_;
  Cholesky cholesky_;
};

/// Ends this thread's OpenMP workers, for which a forked child would wait for ever.
void stop_workers();

}  // namespace tilesolve::python
