#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What can be known of a machine's GPUs without our module. None of it starts CUDA, which would
// keep a forked child from using it.

namespace tilesolve::detail {

/// The newest CUDA that the driver supports, as 12040 for 12.4, or 0 if there is no driver.
int cuda_version_of_driver();

/// As nvidia-smi would show them.
struct DriverReport {
  bool has_library = false;
  bool is_running = false;
  std::string version;
  std::vector<std::string> cards;
};

DriverReport ask_driver();

bool has_nvidia_card_on_bus(const std::filesystem::path& devices = "/sys/bus/pci/devices");

/// Whether this process was meant to have one, however it may fail to work.
bool has_nvidia_gpu();

}  // namespace tilesolve::detail
