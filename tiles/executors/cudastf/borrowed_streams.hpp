#pragma once

#include <map>
#include <utility>
#include <vector>

#include "kernels/cuda/stream.hpp"
#include "tiles/core/executor.hpp"

namespace tilesolve::detail::gpu {

/// The callers' streams, each with handles of its own, and the batches that run on them.
class BorrowedStreams final : public BatchExecutor {
 public:
  BorrowedStreams(std::vector<int> gpus, GpuOptions options)
      : gpus_(std::move(gpus)), options_(options) {}

  Stream& stream_for(const Launch& launch);

  [[nodiscard]] std::size_t workspace_bytes(const BatchCall& call, int device) override;
  void run(const BatchCall& call, const Launch& launch) override;
  void gather_diagonals(const BatchCall& call, const Launch& launch, double* diagonals) override;
  void require_waitable(const Launch& launch) override;
  void wait(const Launch& launch) override;

 private:
  std::vector<int> gpus_;
  GpuOptions options_;
  std::map<std::pair<int, cudaStream_t>, Stream> streams_;  // by GPU and stream
};

}  // namespace tilesolve::detail::gpu
