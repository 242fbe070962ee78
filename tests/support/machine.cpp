#include "tests/support/machine.hpp"

#include <cstdlib>
#include <map>
#include <string_view>

#include "tiles/core/names.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"
#include "tiles/executors/cudastf/module.hpp"
#include "tiles/runtime/internals.hpp"

namespace tilesolve::testing {
namespace {

using namespace detail;

// Contexts must go before the CUDA runtime does, which is at exit.
class SharedContexts : public ::testing::Environment {
 public:
  void TearDown() override { contexts.clear(); }
  std::map<std::string, GuardedContext> contexts;
};

auto* const shared =
    static_cast<SharedContexts*>(::testing::AddGlobalTestEnvironment(new SharedContexts));

std::unique_ptr<Executor> make_executor(const Machine& machine) {
  const int devices = device_count(machine.grid);
  if (machine.backend == Backend::Cpu) {
    // On threads however small the work, so that a missing token shows as a race.
    return std::make_unique<CpuExecutor>(
        devices == 1 && !machine.device_memory && !machine.like_a_gpu, /*work_per_thread=*/1);
  }
  const int gpu_count = machine.several_gpus ? static_cast<int>(visible_gpus().size()) : 1;
  std::vector<int> gpus(devices);
  for (int device = 0; device < devices; ++device) gpus[device] = device % gpu_count;
  return load_cuda_module().make_executor(
      gpus, {.poisons_workspaces = true,
             .keeps_to_portable = machine.portable,
             .copy_route =
                 machine.route == CopyRoute::Auto ? copy_route_from_environment() : machine.route});
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Machine& machine) {
  return out << (machine.backend == Backend::Cuda ? "cuda_" : "cpu_") << machine.grid.rows << "x"
             << machine.grid.cols << (machine.device_memory ? "_tight" : "")
             << (machine.like_a_gpu ? "_slabs" : "") << (machine.several_gpus ? "_gpus" : "")
             << (machine.route == CopyRoute::Peer ? "_peer" : "")
             << (machine.route == CopyRoute::Staged ? "_staged" : "")
             << (machine.may_use_fewer ? "_fewer" : "") << (machine.portable ? "_portable" : "")
             << (machine.arithmetic == Arithmetic::Residues ? "_residues" : "");
}

std::vector<Machine> all_machines() {
  std::vector<Machine> machines{{.like_a_gpu = true},
                                {.device_memory = tight_budget, .like_a_gpu = true}};
  for (const Backend backend : {Backend::Cpu, Backend::Cuda}) {
    for (const Grid grid : {Grid{1, 1}, {1, 2}, {2, 1}, {1, 3}, {2, 2}, {2, 4}}) {
      machines.push_back({backend, grid});
    }
    for (const Grid grid : {Grid{1, 1}, {2, 2}}) machines.push_back({backend, grid, tight_budget});
    machines.push_back({.backend = backend,
                        .like_a_gpu = backend == Backend::Cpu,
                        .arithmetic = Arithmetic::Residues});
    machines.push_back({.backend = backend, .grid = {2, 2}, .arithmetic = Arithmetic::Residues});
    machines.push_back({.backend = backend, .grid = {2, 2}, .route = CopyRoute::Staged});
    machines.push_back({.backend = backend,
                        .grid = {2, 4},
                        .like_a_gpu = backend == Backend::Cpu,
                        .may_use_fewer = true});
  }
  machines.push_back({.backend = Backend::Cuda, .grid = {2, 2}, .route = CopyRoute::Peer});
  machines.push_back(
      {.backend = Backend::Cuda, .arithmetic = Arithmetic::Residues, .portable = true});
  machines.push_back({.backend = Backend::Cuda, .grid = {1, 2}, .several_gpus = true});
  machines.push_back({Backend::Cuda, {2, 2}, tight_budget, false, true});
  machines.push_back({Backend::Cuda, {2, 2}, {}, false, true, Arithmetic::Residues});
  machines.push_back(
      {.backend = Backend::Cuda, .grid = {2, 4}, .several_gpus = true, .may_use_fewer = true});
  return machines;
}

std::optional<std::string> missing_gpus(std::size_t needed) {
  try {
    if (visible_gpus().size() >= needed) return std::nullopt;
    return "this needs " + std::to_string(needed) + " GPUs";
  } catch (const DeviceError& error) {
    const char* required = std::getenv("TILESOLVE_REQUIRE_GPU");  // NOLINT(concurrency-mt-unsafe)
    if (required != nullptr && std::string_view(required) == "1") throw;
    return std::string("no GPU: ") + error.what();
  }
}

GuardedContext make_context(const Machine& machine) {
  auto executor = std::make_unique<GuardedExecutor>(
      make_executor(machine), machine.backend == Backend::Cuda || machine.like_a_gpu,
      machine.route == CopyRoute::Staged);
  GuardedExecutor* guard = executor.get();
  Context context = Internals::make_context(std::make_shared<Engine>(
      std::move(executor),
      PlacementOptions{machine.grid, machine.device_memory,
                       machine.may_use_fewer ? GridFreedom::ShapeAndSize : GridFreedom::None},
      machine.backend, "under test"));
  context.set_arithmetic(machine.arithmetic);
  return {context, guard};
}

void OnEachMachine::SetUp() {
  if (GetParam().backend == Backend::Cpu) return;
  if (const auto reason = missing_gpus(GetParam().several_gpus ? 2 : 1)) GTEST_SKIP() << *reason;
}

GuardedContext& OnEachMachine::guarded() {
  const std::string name = ::testing::PrintToString(GetParam());
  if (!shared->contexts.contains(name)) shared->contexts.emplace(name, make_context(GetParam()));
  return shared->contexts.at(name);
}

void OnEachBackend::SetUp() {
  if (GetParam() == Backend::Cpu) return;
  if (const auto reason = missing_gpus()) GTEST_SKIP() << *reason;
}

std::string backend_name(const ::testing::TestParamInfo<Backend>& info) {
  return info.param == Backend::Cuda ? "cuda" : "cpu";
}

}  // namespace tilesolve::testing
