#include "tiles/executors/nvidia_driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

namespace tilesolve::detail {
namespace {

// The functions of the driver's libraries give 0 for success.
template <class... Arguments>
bool succeeds(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

unsigned hexadecimal_in(const std::filesystem::path& path) {
  unsigned number = 0;
  std::ifstream(path) >> std::hex >> number;
  return number;
}

}  // namespace

int cuda_version_of_driver() {
  int version = 0;
  return succeeds(dlopen("libcuda.so.1", RTLD_LAZY), "cuDriverGetVersion", &version) ? version : 0;
}

DriverReport ask_driver() {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  DriverReport report{nvml != nullptr, succeeds(nvml, "nvmlInit_v2"), {}, {}};
  if (!report.is_running) return report;
  constexpr unsigned room = 96;
  std::array<char, room> text{};
  if (succeeds(nvml, "nvmlSystemGetDriverVersion", text.data(), room)) report.version = text.data();
  unsigned count = 0;
  succeeds(nvml, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* card = nullptr;  // one that a job's limits hide has no handle
    if (succeeds(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &card) &&
        succeeds(nvml, "nvmlDeviceGetName", card, text.data(), room))
      report.cards.emplace_back(text.data());
  }
  succeeds(nvml, "nvmlShutdown");
  return report;
}

bool has_nvidia_card_on_bus(const std::filesystem::path& devices) {
  constexpr unsigned nvidia = 0x10de;
  constexpr unsigned display_controller = 0x03;  // the same vendor makes network and audio devices
  std::error_code ignored;
  const std::filesystem::directory_iterator bus(devices, ignored);
  return std::any_of(begin(bus), end(bus), [](const std::filesystem::directory_entry& device) {
    return hexadecimal_in(device.path() / "vendor") == nvidia &&
           hexadecimal_in(device.path() / "class") >> 16U == display_controller;
  });
}

bool has_nvidia_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) return false;
  const DriverReport driver = ask_driver();
  if (driver.is_running) return !driver.cards.empty();
  // A container may be given the driver's library for computing alone.
  return has_nvidia_card_on_bus() || (!driver.has_library && cuda_version_of_driver() > 0);
}

}  // namespace tilesolve::detail
