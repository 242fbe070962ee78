#include "tiles/executors/cuda_libraries.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "tiles/executors/nvidia_driver.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

constexpr int cuda_major = TILESOLVE_CUDA_MAJOR;
// A driver serves every release of its major version, but we call cudaStreamGetDevice, of 12.8.
constexpr int least_cuda_of_driver = cuda_major == 12 ? 12080 : 1000 * cuda_major;
constexpr int least_driver = cuda_major == 12 ? 570 : 580;

void load_from(const std::string& folders, const std::string& library) {
  if (dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
  std::istringstream list(folders);
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty() && dlopen((folder + '/' += library).c_str(), RTLD_LAZY) != nullptr) return;
  }
}

}  // namespace

std::string cuda_version_of_build() {
  return cuda_major == 0 ? "" : fmt::format("{}.{}", cuda_major, TILESOLVE_CUDA_MINOR);
}

void prepare_for_cuda_module() {
  const int supported = cuda_version_of_driver();
  if (supported == 0 || cuda_major == 0) return;
  if (supported < least_cuda_of_driver) {
    throw DeviceError(fmt::format(
        "the NVIDIA driver is too old: it supports CUDA {}.{}, and this build is for CUDA {}; "
        "update the driver to {} or later{}",
        supported / 1000, supported % 1000 / 10, cuda_major, least_driver,
        supported >= 12080 ? ", or install tilesolve's wheel for CUDA 12" : ""));
  }
  const char* folders = std::getenv("TILESOLVE_CUDA_PATH");  // NOLINT(concurrency-mt-unsafe)
  if (folders == nullptr) return;
  load_from(folders, fmt::format("libcublasLt.so.{}", cuda_major));
  load_from(folders, fmt::format("libcublas.so.{}", cuda_major));
  load_from(folders, fmt::format("libcusolver.so.{}", cuda_major - 1));
}

std::string explain_unloadable_cuda_module(const std::string& reason) {
  if (cuda_version_of_driver() == 0) {
    return fmt::format(
        "no NVIDIA driver is installed; install {} or later, or give this container the GPU",
        least_driver);
  }
  if (reason.find("undefined symbol: cu") != std::string::npos)
    return fmt::format("the GPU module does not load: {}; install a newer driver or CUDA", reason);
  return fmt::format(
      "the GPU module does not load: {}; pip install 'tilesolve[cuda{}]' brings CUDA's libraries, "
      "or name their folder in TILESOLVE_CUDA_PATH",
      reason, cuda_major);
}

}  // namespace tilesolve::detail
