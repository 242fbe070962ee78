#pragma once

#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// Deals a batch's matrices out to as many threads as the work repays.
class CpuBatches final : public BatchExecutor {
 public:
  explicit CpuBatches(double work_per_thread) : work_per_thread_(work_per_thread) {}

  /// Each thread has a little memory of its own instead.
  [[nodiscard]] std::size_t workspace_bytes(const BatchCall& /*call*/, int /*device*/) override {
    return 0;
  }
  void run(const BatchCall& call, const Launch& launch) override;
  void gather_diagonals(const BatchCall& call, const Launch& launch, double* diagonals) override;

 private:
  [[nodiscard]] int threads_for(const BatchCall& call, Index parts) const;
  void check_in_strips(const BatchCall& call) const;

  double work_per_thread_;
};

}  // namespace tilesolve::detail
