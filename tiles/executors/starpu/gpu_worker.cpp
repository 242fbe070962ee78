#include "tiles/executors/starpu/gpu_worker.hpp"

#include <starpu.h>
#include <starpu_cuda.h>

#include <optional>

#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/executors/cudastf/gpu_memory.hpp"
#include "tiles/executors/cudastf/residue_costs.hpp"
#include "tiles/executors/starpu/gpu_choice.hpp"

namespace tilesolve::detail::starpu {
namespace {

class CudaWorker final : public GpuWorker {
 public:
  explicit CudaWorker(GpuChoice choice)
      : gpu_(choice.gpu),
        budget_(gpu::free_bytes(std::vector(choice.sharers, gpu_), 0) / choice.sharers),
        report_(CudaWorker::allocate_pinned(sizeof(Report))) {}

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

  [[nodiscard]] bool gains_from_residues(const Layout& matrix,
                                         bool ends_with_trtri) const override {
    return gpu::gains_from_residues(gpu_, matrix, ends_with_trtri);
  }

  void while_current(const std::function<void()>& work) const override {
    const gpu::CurrentGpu current(gpu_);
    work();
  }

  void run(Call call) override {
    if (!stream_) stream_.emplace(gpu_, starpu_cuda_get_local_stream());
    Report* const total = call.operation.report;
    if (total == nullptr) return gpu::run(*stream_, call);
    // Few tasks report, so they can share one slot that the GPU can write, and be waited for.
    call.operation.report = new (report_.get()) Report;
    gpu::run(*stream_, call);
    gpu::check(cudaStreamSynchronize(stream_->get()), "running a kernel");
    total->merge(*call.operation.report);
  }

  void leave_stream() override { stream_.reset(); }

 private:
  int gpu_;
  std::size_t budget_;
  std::shared_ptr<std::byte> report_;
  std::optional<gpu::Stream> stream_;
};

}  // namespace

int visible_gpu_count() {
  int visible = 0;
  return cudaGetDeviceCount(&visible) == cudaSuccess ? visible : 0;
}

std::unique_ptr<GpuWorker> take_gpu(const std::vector<int>& chosen, const HostShare& host_share) {
  const int visible = visible_gpu_count();
  if (visible == 0 && chosen.empty()) return nullptr;
  return std::make_unique<CudaWorker>(
      choose_gpu(chosen, visible, STARPU_MAXCUDADEVS, host_share.local_rank, host_share.ranks));
}

}  // namespace tilesolve::detail::starpu
