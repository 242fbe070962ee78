#include "tiles/executors/starpu/gpu_worker.hpp"

#include <starpu.h>
#include <starpu_cuda.h>

#include <numeric>
#include <optional>

#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/executors/cudastf/gpu_memory.hpp"

namespace tilesolve::detail::starpu {
namespace {

class CudaWorker final : public GpuWorker {
 public:
  /// `ranks` has the GPU's id once for each rank that shares it.
  explicit CudaWorker(const std::vector<int>& ranks)
      : gpu_(ranks[0]), budget_(gpu::free_bytes(ranks, 0) / ranks.size()) {}

  [[nodiscard]] int id() const override { return gpu_; }
  [[nodiscard]] std::size_t budget() const override { return budget_; }

  [[nodiscard]] std::string name() const override {
    cudaDeviceProp properties{};
    gpu::check(cudaGetDeviceProperties(&properties, gpu_), "reading the device's properties");
    return properties.name;
  }

  [[nodiscard]] std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) const override {
    const std::vector gpus{gpu_};
    return {gpu::allocate(gpus, pinned_host, bytes),
            [gpus](std::byte* memory) { gpu::release(gpus, pinned_host, memory); }};
  }

  void run(Call call) override {
    if (!stream_) stream_.emplace(gpu_, starpu_cuda_get_local_stream());
    Report* const total = call.operation.report;
    if (total == nullptr) return gpu::run(*stream_, call);
    // Few tasks report, so they can share one slot that the GPU can write, and be waited for.
    // It is pinned only now, since StarPU resets the GPU when it first starts on a host.
    if (!report_) report_ = allocate_pinned(sizeof(Report));
    call.operation.report = new (report_.get()) Report;
    gpu::run(*stream_, call);
    gpu::check(cudaStreamSynchronize(stream_->get()), "running a kernel");
    total->merge(*call.operation.report);
  }

 private:
  int gpu_;
  std::size_t budget_;
  std::shared_ptr<std::byte> report_;
  std::optional<gpu::Stream> stream_;
};

}  // namespace

std::unique_ptr<GpuWorker> take_gpu(const std::vector<int>& chosen, const HostShare& host_share) {
  int visible = 0;
  if (cudaGetDeviceCount(&visible) != cudaSuccess) visible = 0;
  if (visible == 0 && chosen.empty()) return nullptr;
  std::vector<int> gpus = chosen;
  if (chosen.empty()) {
    gpus.resize(visible);
    std::iota(gpus.begin(), gpus.end(), 0);
  }
  const auto gpu_of = [&](int local_rank) { return gpus[local_rank % gpus.size()]; };
  const int own = gpu_of(host_share.local_rank);
  if (own < 0 || own >= visible) {
    throw InvalidArgument("there is no GPU " + std::to_string(own) + ": " +
                          std::to_string(visible) + " are visible");
  }
  std::vector<int> ranks;
  for (int local_rank = 0; local_rank < host_share.ranks; ++local_rank) {
    if (gpu_of(local_rank) == own) ranks.push_back(own);
  }
  return std::make_unique<CudaWorker>(ranks);
}

}  // namespace tilesolve::detail::starpu
