#pragma once

#include <string>

// What the GPU module needs of the machine, and what to do about each lack.

namespace tilesolve::detail {

/// Like "13.0", or empty in a build without CUDA.
std::string cuda_version_of_build();

/// Throws DeviceError if the driver is too old. Otherwise loads the libraries that the process
/// lacks from the folders in TILESOLVE_CUDA_PATH, if they are there.
void prepare_for_cuda_module();

/// `reason` is the dynamic loader's.
std::string explain_unloadable_cuda_module(const std::string& reason);

}  // namespace tilesolve::detail
