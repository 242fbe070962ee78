#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <span>

#include "tiles/core/token.hpp"

namespace tilesolve::detail {

/// Orders work on our streams by its tokens, through CUDASTF. Its source file is the only one that
/// includes CUDASTF, which is slow to compile, and it knows no kernel.
class Scheduler {
 public:
  Scheduler();
  ~Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// Makes `stream` wait for what the tokens require, then calls `enqueue` to put the work on it.
  void run(cudaStream_t stream, std::span<const Token> reads, std::span<const Token> writes,
           const std::function<void()>& enqueue);

  /// Waits for all work, and forgets the tokens.
  void wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
  bool is_idle_ = true;
};

}  // namespace tilesolve::detail
