#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

/// What the GPU module offers. It is loaded at run time, because it cannot load without a driver.
struct CudaModule {
  /// The names of the visible GPUs, by id. Throws DeviceError, with the reason, if there is none.
  std::vector<std::string> (*gpu_names)();
  /// Grid device d is on GPU gpus[d]. Tests set `poison_workspaces`, which fills them with NaN.
  std::unique_ptr<Executor> (*make_executor)(const std::vector<int>& gpus, bool poison_workspaces);
};

/// Throws DeviceError, with the reason, if the module or the driver is missing.
const CudaModule& load_cuda_module();

}  // namespace tilesolve::detail

extern "C" TILESOLVE_API const tilesolve::detail::CudaModule* tilesolve_cuda_module();
