#include "tiles/executors/inventory.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/build_id.hpp"
#include "tiles/executors/cuda_libraries.hpp"
#include "tiles/executors/nvidia_driver.hpp"

namespace tilesolve::detail {
namespace {

std::string driver_lines() {
  const DriverReport driver = ask_driver();
  const int cuda = cuda_version_of_driver();
  std::string lines = "NVIDIA driver: none\n";
  if (cuda > 0) {
    lines = fmt::format("NVIDIA driver: {}, for CUDA {}.{}\n",
                        driver.is_running ? driver.version : "not answering", cuda / 1000,
                        cuda % 1000 / 10);
  }
  for (const std::string& card : driver.cards) lines += "Card: " + card + '\n';
  if (driver.cards.empty())
    lines += has_nvidia_card_on_bus() ? "Card: one that no driver offers\n" : "Card: none\n";
  return lines;
}

// cuBLAS and cuSOLVER tell their version in the same way.
std::string version_of(const std::filesystem::path& library) {
  const std::string name = library.filename();
  const std::string query = name.substr(3, name.find('.') - 3) + "GetProperty";
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return "";
  auto* get = reinterpret_cast<int (*)(int, int*)>(dlsym(handle, query.c_str()));
  std::array<int, 3> parts{};
  for (int part = 0; get != nullptr && part < 3; ++part) get(part, &parts[part]);
  dlclose(handle);
  return get != nullptr ? fmt::format(" ({}.{}.{})", parts[0], parts[1], parts[2]) : "";
}

std::string library_lines() {
  std::set<std::filesystem::path> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<decltype(loaded)*>(found)->emplace(library->dlpi_name);
        return 0;
      },
      &loaded);
  constexpr std::array stems{"libtilesolve", "libcuda.", "libcublas", "libcusolver", "libopenblas",
                             "libgomp",      "libomp",   "libmpi.",   "libstarpu"};
  std::string lines;
  for (const auto& library : loaded) {
    const std::string name = library.filename();
    if (std::ranges::any_of(stems, [&](const char* stem) { return name.starts_with(stem); }))
      lines += "Library: " + library.lexically_normal().string() + version_of(library) + '\n';
  }
  return lines;
}

}  // namespace

std::string inventory() {
  const std::string cuda = cuda_version_of_build();
  return fmt::format("Build: {}, {}\nBLAS: {}\n{}{}", build_of_tilesolve,
                     cuda.empty() ? "without CUDA" : "with CUDA " + cuda, host::describe_blas(),
                     driver_lines(), library_lines());
}

}  // namespace tilesolve::detail
