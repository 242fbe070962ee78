#pragma once

#include <memory>
#include <vector>

#include "tiles/core/executor.hpp"
#include "tiles/core/gpu_options.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

/// What the GPU module offers. It is loaded at run time, because it cannot load without a driver.
struct CudaModule {
  std::vector<Gpu> (*visible_gpus)();
  /// Grid device d is on GPU gpus[d].
  std::unique_ptr<Executor> (*make_executor)(const std::vector<int>& gpus, GpuOptions options);
};

/// Throws DeviceError, with the reason, if the module or the driver is missing, or the module is of
/// another build.
const CudaModule& load_cuda_module();

}  // namespace tilesolve::detail
