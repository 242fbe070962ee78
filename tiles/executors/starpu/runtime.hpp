#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tiles/executors/starpu/gpu_worker.hpp"
#include "tiles/executors/starpu/memory_watch.hpp"
#include "tiles/executors/starpu/ranks.hpp"

namespace tilesolve::detail::starpu {

/// StarPU on every rank, from its start to its end. A process can have only one at a time.
/// A rank works on its GPU if it has one, and otherwise on its share of the host's cores.
class Runtime {
 public:
  Runtime(Ranks& ranks, const std::vector<int>& gpus);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  [[nodiscard]] GpuWorker* gpu() const { return gpu_.get(); }
  [[nodiscard]] std::string description() const;
  /// What StarPU may take for tiles on the GPU.
  [[nodiscard]] std::optional<std::size_t> gpu_bytes() const;

  /// Workers spin, so they sleep unless one of these exists.
  struct Awake {
    Awake();
    ~Awake();
    Awake(const Awake&) = delete;
    Awake& operator=(const Awake&) = delete;
  };

 private:
  void start_workers();
  void stop_workers() noexcept;

  Ranks& ranks_;
  std::unique_ptr<GpuWorker> gpu_;
  std::optional<MemoryWatch> memory_watch_;
  bool has_workers_ = false;
  int idle_hook_ = -1;
};

}  // namespace tilesolve::detail::starpu
