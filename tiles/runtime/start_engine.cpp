#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <cstdio>
#include <numeric>

#include "tiles/core/names.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"
#include "tiles/executors/cudastf/module.hpp"
#include "tiles/executors/nvidia_driver.hpp"
#include "tiles/runtime/cluster_placer.hpp"
#include "tiles/runtime/engine.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

constexpr Index most_devices = 64;

void validate(const ContextOptions& options) {
  const Grid grid = options.grid.value_or(Grid{});
  const Index grid_size = Index{grid.rows} * grid.cols;
  const Index named = std::ssize(options.devices);
  if (grid.rows < 1 || grid.cols < 1 || std::max(grid_size, named) > most_devices) {
    throw InvalidArgument(fmt::format("a grid must have from 1 to {} devices", most_devices));
  }
  if (options.grid && named > 0 && named != grid_size) {
    throw InvalidArgument(fmt::format("a {}x{} grid needs {} devices, but {} were given", grid.rows,
                                      grid.cols, grid_size, named));
  }
  if (named > 0 && options.backend == Backend::Cpu) {
    throw InvalidArgument("device ids name GPUs; on the CPU back end, give only a grid");
  }
}

std::string grid_text(Grid grid) {
  return device_count(grid) == 1 ? "" : fmt::format(", as a {}x{} grid", grid.rows, grid.cols);
}

std::shared_ptr<Engine> start_on_cpu(const ContextOptions& options, const std::string& reason) {
  const Grid grid = options.grid.value_or(Grid{});
  const bool in_place = device_count(grid) == 1 && !options.device_memory;
  const int threads = CpuExecutor::thread_count();
  return std::make_shared<Engine>(
      std::make_unique<CpuExecutor>(in_place), PlacementOptions{grid, options.device_memory},
      Backend::Cpu,
      fmt::format("{} thread{}{} ({})", threads, threads == 1 ? "" : "s", grid_text(grid), reason));
}

std::vector<int> choose_gpus(const ContextOptions& options, int visible) {
  std::vector<int> gpus = options.devices;
  for (const int gpu : gpus) {
    if (gpu < 0 || gpu >= visible) {
      throw InvalidArgument(
          fmt::format("there is no GPU {}: the visible ids end at {}", gpu, visible - 1));
    }
  }
  if (!gpus.empty()) return gpus;
  gpus.resize(options.grid ? device_count(*options.grid) : visible);
  if (std::ssize(gpus) > visible) {
    throw InvalidArgument(fmt::format(
        "the grid needs {} devices, and there are GPUs for {}; to share one, repeat its device id",
        gpus.size(), visible));
  }
  std::iota(gpus.begin(), gpus.end(), 0);
  return gpus;
}

std::shared_ptr<Engine> start_on_gpus(const ContextOptions& options, const std::string& reason) {
  const CudaModule& module = load_cuda_module();
  const std::vector<Gpu> visible = module.visible_gpus();
  const std::vector<int> gpus = choose_gpus(options, static_cast<int>(visible.size()));
  const Grid grid = options.grid.value_or(squarest_grid(static_cast<int>(gpus.size())));
  const bool may_use_fewer = gpus.size() > 1 && options.devices.empty() && !options.grid;
  const GridFreedom freedom = may_use_fewer  ? GridFreedom::ShapeAndSize
                              : options.grid ? GridFreedom::None
                                             : GridFreedom::Shape;
  return std::make_shared<Engine>(
      module.make_executor(gpus, {.copy_route = copy_route_from_environment()}),
      PlacementOptions{grid, options.device_memory, freedom}, Backend::Cuda,
      fmt::format("{}, device {}{}{} ({})", visible[gpus[0]].name, fmt::join(gpus, ","),
                  grid_text(grid), may_use_fewer ? ", or fewer for a small matrix" : "", reason));
}

void announce_fall_back(const DeviceError& error) {
  static std::atomic_flag has_looked;
  if (has_looked.test_and_set() || !has_nvidia_gpu()) return;
  std::fprintf(
      stderr,
      "tilesolve: warning: this machine's NVIDIA GPU is not used: %s. To choose the CPU and "
      "end this warning, set CUDA_VISIBLE_DEVICES to nothing.\n",
      error.what());
}

}  // namespace

std::shared_ptr<Engine> start_on_cluster(const ContextOptions& options,
                                         std::optional<int> communicator, GridOrder order) {
  const std::shared_ptr<Cluster> cluster = load_starpu_module().join(communicator, options.devices);
  const int ranks = cluster->size();
  const Grid grid = options.grid.value_or(squarest_grid(ranks));
  const auto check = [&] {
    if (options.device_memory) {
      throw InvalidArgument(
          "the StarPU back end has no device_memory; STARPU_LIMIT_CUDA_MEM sets it, in MiB");
    }
    if (grid.rows < 1 || Index{grid.rows} * grid.cols != ranks) {
      throw InvalidArgument(fmt::format("a {}x{} grid does not fit the job's {} rank{}", grid.rows,
                                        grid.cols, ranks, ranks == 1 ? "" : "s"));
    }
  };
  cluster->together(check, Signature().add({grid.rows, static_cast<Index>(order)}));
  return std::make_shared<Engine>(
      std::make_unique<ClusterPlacer>(cluster, grid, order), Backend::Starpu,
      fmt::format("{} rank{}{}, with {} on rank {} (as requested)", ranks, ranks == 1 ? "" : "s",
                  grid_text(grid), cluster->description(), cluster->rank()));
}

std::shared_ptr<Engine> start_engine(const ContextOptions& options) {
  if (options.backend == Backend::Starpu) return start_on_cluster(options, {}, GridOrder::RowMajor);
  validate(options);
  if (options.backend == Backend::Cpu) return start_on_cpu(options, "as requested");
  const bool insists = options.backend == Backend::Cuda || !options.devices.empty();
  try {
    return start_on_gpus(options, insists ? "as requested" : "a GPU is present");
  } catch (const DeviceError& error) {
    if (insists) throw DeviceError(fmt::format("cannot use a GPU: {}", error.what()));
    announce_fall_back(error);
    return start_on_cpu(options, fmt::format("no GPU: {}", error.what()));
  }
}

}  // namespace tilesolve::detail
