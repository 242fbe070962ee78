#include "tiles/executors/cudastf/borrowed_streams.hpp"

#include "kernels/cuda/batch/batch.hpp"
#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/executors/nvtx_range.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

cudaStream_t stream_of(const Launch& launch) { return static_cast<cudaStream_t>(launch.stream); }

}  // namespace

Stream& BorrowedStreams::stream_for(const Launch& launch) {
  const std::pair key(gpus_[launch.device], stream_of(launch));
  if (streams_.size() == tuning::most_borrowed_streams && !streams_.contains(key))
    streams_.clear();  // freeing their memory waits for their work
  return streams_.try_emplace(key, key.first, key.second, options_).first->second;
}

std::size_t BorrowedStreams::workspace_bytes(const BatchCall& call, int device) {
  const CurrentGpu current(gpus_[device]);
  const RelaxedCapture relaxed;
  return batch_workspace_bytes(stream_for({.device = device}), call);
}

void BorrowedStreams::run(const BatchCall& call, const Launch& launch) {
  const CurrentGpu current(gpus_[launch.device]);
  const RelaxedCapture relaxed;
  const NvtxRange range("batch");
  if (options_.poisons_workspaces && !launch.workspace.empty()) {
    check(
        cudaMemsetAsync(launch.workspace.data(), 0xff, launch.workspace.size(), stream_of(launch)),
        "filling a workspace");
  }
  run_batch(stream_for(launch), call, launch.workspace.data());
}

void BorrowedStreams::gather_diagonals(const BatchCall& call, const Launch& launch,
                                       double* diagonals) {
  const CurrentGpu current(gpus_[launch.device]);
  gpu::gather_diagonals(stream_for(launch), call, diagonals);
}

void BorrowedStreams::require_waitable(const Launch& launch) {
  const CurrentGpu current(gpus_[launch.device]);
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream_of(launch), &status), "looking at the stream");
  if (status != cudaStreamCaptureStatusNone)
    throw InvalidArgument("this call waits for its results, so a CUDA graph cannot capture it");
}

void BorrowedStreams::wait(const Launch& launch) {
  const CurrentGpu current(gpus_[launch.device]);
  check(cudaStreamSynchronize(stream_of(launch)), "waiting for a batch");
}

}  // namespace tilesolve::detail::gpu
