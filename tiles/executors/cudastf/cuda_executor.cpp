#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/cuda/current_gpu.hpp"
#include "kernels/cuda/dispatch.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/executors/cudastf/borrowed_streams.hpp"
#include "tiles/executors/cudastf/caller_stream.hpp"
#include "tiles/executors/cudastf/flop_counter.hpp"
#include "tiles/executors/cudastf/gpu_memory.hpp"
#include "tiles/executors/cudastf/job_timer.hpp"
#include "tiles/executors/cudastf/module.hpp"
#include "tiles/executors/cudastf/pivot_watch.hpp"
#include "tiles/executors/cudastf/residue_costs.hpp"
#include "tiles/executors/cudastf/scheduler.hpp"
#include "tiles/executors/cudastf/topology.hpp"
#include "tiles/executors/module_entry.hpp"
#include "tiles/executors/nvtx_range.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

std::vector<Gpu> list_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw DeviceError(cudaGetErrorString(status));
  }
  std::vector<Gpu> gpus;
  for (int gpu = 0; gpu < count; ++gpu) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, gpu), "reading the device's properties");
    gpus.push_back(
        {properties.name, properties.totalGlobalMem, 10 * properties.major + properties.minor});
  }
  return gpus;
}

// CUDASTF starts every visible GPU, and does not survive one that fails, so each is tried first.
void require_usable(int gpu, bool runs_kernels) {
  const CurrentGpu current(gpu);
  try {
    check(cudaSetDevice(gpu), "starting CUDA");
    if (runs_kernels) require_kernel_image();
  } catch (const Error& error) {
    cudaDeviceProp properties{};
    cudaGetDeviceProperties(&properties, gpu);
    throw DeviceError("GPU " + std::to_string(gpu) + ", of compute capability " +
                      std::to_string(properties.major) + "." + std::to_string(properties.minor) +
                      ", cannot be used, and CUDA_VISIBLE_DEVICES can hide it; " + error.what());
  }
}

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(std::vector<int> gpus, GpuOptions options)
      : gpus_(std::move(gpus)), options_(options), streams_(gpus_.size()) {
    CudaExecutor::set_stream(nullptr);
  }

  [[nodiscard]] bool prefers_large_calls() const override { return true; }
  [[nodiscard]] bool gains_from_residues(const Layout& matrix, bool ends_with_trtri,
                                         int devices) const override {
    return gpu::gains_from_residues(gpus_[0], matrix, ends_with_trtri) &&
           links_can_carry_residues(topology_.links(), matrix, devices);
  }
  [[nodiscard]] int most_useful_devices(Index n) const override {
    // The links' cost is nothing beside such a card's time in double precision.
    return detail::most_useful_devices(
        gpu::has_fast_fp64(gpus_[0]) ? topology_.links() : Links::Fast, n);
  }
  [[nodiscard]] bool are_peers(Space from, Space to) const override {
    return topology_.are_peers(gpus_[from], gpus_[to]);
  }
  [[nodiscard]] bool gains_from_refinement(Precision precision, Index n,
                                           Index nrhs) const override {
    const auto& orders = gpu::has_fast_fp64(gpus_[0]) ? tuning::refinement_with_fast_fp64
                                                      : tuning::refinement_with_slow_fp64;
    return n >= orders.at(static_cast<std::size_t>(precision)) &&
           nrhs * tuning::least_rows_for_refined_side <= n;
  }
  [[nodiscard]] std::size_t residue_workspace_bytes(const Layout& matrix,
                                                    int extra_moduli) const override {
    return gpu::residue_workspace_bytes(gpus_[0], matrix, extra_moduli);
  }
  [[nodiscard]] int memory_id_of(Space space) const override {
    return is_device(space) ? gpus_[space] : -1;
  }
  [[nodiscard]] std::size_t free_bytes(Space space) const override {
    return gpu::free_bytes(gpus_, space);
  }
  [[nodiscard]] Space space_of(const void* array) const override {
    return gpu::space_of(gpus_, array);
  }
  std::byte* allocate(Space space, std::size_t bytes) override {
    return gpu::allocate(gpus_, space, bytes);
  }
  void release(Space space, std::byte* memory) noexcept override {
    gpu::release(gpus_, space, memory);
  }

  void run(const Call& call, const Launch& launch) override {
    gpu::run(borrowed_.stream_for(launch), call, launch.workspace);
  }
  BatchExecutor* batches() override { return &borrowed_; }

  void submit(const Job& job) override {
    hold_back();
    if (job.is_dropped()) return;
    for (CallerStream& caller : caller_streams_) caller.mark_once();
    const int gpu = gpus_[job.device];
    const CurrentGpu current(gpu);
    std::optional<Stream>& stream = streams_[job.device][job.queue];
    if (!stream) stream.emplace(gpu, queues::is_urgent(job.queue), options_);

    for (CallerStream& caller : caller_streams_) caller.fork(gpu, stream->get());

    if (!stage_range_ || stage_ != job.stage) stage_range_.emplace(job.stage);
    stage_ = job.stage;
    const NvtxRange task(label_of(job).c_str());
    scheduler_.run(stream->get(), job.reads, job.writes, [&] {
      if (job.timing != nullptr) job_timer_.start(gpu, stream->get(), job);
      gpu::run(*stream, job.call);
      if (job.timing != nullptr) job_timer_.stop(stream->get());
    });
    flop_counter_.add(stream->get(), flops_of(job.call));
    pivot_watch_.add(stream->get(), job);
  }

  void end_flow() override {
    stage_range_.reset();
    for (CallerStream& caller : caller_streams_) caller.join();
  }

  void wait() override {
    for (CallerStream& caller : caller_streams_) caller.forget();
    end_flow();
    const CurrentGpu current(gpus_[0]);
    JobTimer job_timer = std::exchange(job_timer_, {});
    PivotWatch pivot_watch = std::exchange(pivot_watch_, {});
    scheduler_.wait();
    flop_counter_.finish();
    pivot_watch.finish();
    job_timer.read();
  }

  // CUDA itself orders our streams with the legacy default stream, but only with their own GPU's.
  void set_stream(void* cuda_stream) override {
    std::vector<CallerStream> streams;
    if (auto* stream = static_cast<cudaStream_t>(cuda_stream);
        stream != nullptr && stream != cudaStreamLegacy) {
      int gpu = 0;
      check(cudaStreamGetDevice(stream, &gpu), "locating the stream");
      streams.emplace_back(gpu, stream);
    }
    if (gpus_.size() > 1) {
      for (const int gpu : std::set(gpus_.begin(), gpus_.end()))
        streams.emplace_back(gpu, cudaStreamLegacy);
    }
    caller_streams_ = std::move(streams);
  }
  void set_interrupt(const Interrupt& interrupt) override { interrupt_ = interrupt; }
  [[nodiscard]] double completed_flops() override { return flop_counter_.read(); }

 private:
  bool is_far_ahead() {
    return pivot_watch_.has_lead_over(tuning::lead_over_pivots *
                                      static_cast<double>(gpus_.size())) ||
           (interrupt_.is_armed() &&
            flop_counter_.has_backlog_over(tuning::interruptible_backlog_seconds));
  }

  // What a GPU has been given cannot be called back.
  void hold_back() {
    while (!interrupt_.is_requested()) {
      if (!is_far_ahead()) return;
      std::this_thread::sleep_for(tuning::backlog_poll_interval);
    }
    Interrupt::raise();
  }

  std::vector<int> gpus_;
  GpuOptions options_;
  Topology topology_{gpus_, options_.copy_route};
  std::vector<std::array<std::optional<Stream>, queues::count>> streams_;
  BorrowedStreams borrowed_{gpus_, options_};
  Scheduler scheduler_;
  JobTimer job_timer_;
  FlopCounter flop_counter_;
  PivotWatch pivot_watch_;
  Interrupt interrupt_;
  std::vector<CallerStream> caller_streams_;
  std::string_view stage_;
  std::optional<NvtxRange> stage_range_;
};

std::unique_ptr<Executor> make_executor(const std::vector<int>& gpus, GpuOptions options) {
  const RelaxedCapture relaxed;
  int visible = 0;
  check(cudaGetDeviceCount(&visible), "counting the GPUs");
  for (int gpu = 0; gpu < visible; ++gpu) require_usable(gpu, std::ranges::count(gpus, gpu) > 0);
  const CurrentGpu current(gpus[0]);
  // CUDASTF's first context enables peer access between all the GPUs that allow it.
  auto executor = std::make_unique<CudaExecutor>(gpus, options);
  cudaGetLastError();  // that leaves an error behind if the program had enabled it already
  return executor;
}

}  // namespace
}  // namespace tilesolve::detail::gpu

const void* tilesolve_module() {
  namespace gpu = tilesolve::detail::gpu;
  static const tilesolve::detail::CudaModule module{gpu::list_gpus, gpu::make_executor};
  return &module;
}
