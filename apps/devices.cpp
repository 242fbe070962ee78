#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

#include "apps/commands.hpp"
#include "tiles/core/names.hpp"

namespace tilesolve::app {
namespace {

std::vector<Gpu> gpus_if_any() {
  try {
    return visible_gpus();
  } catch (const DeviceError&) {
    return {};  // the back end's description has the reason
  }
}

std::string capability_of(const Gpu& gpu) {
  return fmt::format("{}.{}", gpu.compute_capability / 10, gpu.compute_capability % 10);
}

}  // namespace

void print_devices(const Options& options) {
  const Context context(options.context);
  if (context.rank() != 0) return;
  const std::vector<Gpu> gpus = gpus_if_any();
  if (!options.json) {
    for (std::size_t id = 0; id < gpus.size(); ++id) {
      fmt::print("GPU {}: {}, {:.1f} GiB, compute capability {}\n", id, gpus[id].name,
                 std::ldexp(gpus[id].memory_bytes, -30), capability_of(gpus[id]));
    }
    return fmt::print("Back end: {}\n", context.description());
  }
  auto list = nlohmann::ordered_json::array();
  for (const Gpu& gpu : gpus) {
    list.push_back({{"id", list.size()},
                    {"name", gpu.name},
                    {"memory_bytes", gpu.memory_bytes},
                    {"compute_capability", capability_of(gpu)}});
  }
  const nlohmann::ordered_json object{{"backend", detail::name_of(context.backend())},
                                      {"grid", name_of(context.grid())},
                                      {"description", context.description()},
                                      {"gpus", list}};
  fmt::print("{}\n", object.dump());
}

}  // namespace tilesolve::app
