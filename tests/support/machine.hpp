#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/guarded_executor.hpp"
#include "tiles/core/gpu_options.hpp"
#include "tilesolve/tilesolve.hpp"

namespace tilesolve::testing {

/// A back end, a grid and a budget to run a test on.
struct Machine {
  Backend backend = Backend::Cpu;
  Grid grid{};
  std::optional<std::size_t> device_memory{};
  /// Has the CPU take the GPU's large calls and slabs, so that they are tested without a GPU.
  bool like_a_gpu = false;
  /// Puts the grid's devices on as many GPUs as there are, rather than all on the first.
  bool several_gpus = false;
  Arithmetic arithmetic = Arithmetic::Native;
  /// Multiplies residues as a card other than Hopper would.
  bool portable = false;
  /// On a GPU, Auto leaves it to TILESOLVE_COPY_ROUTE.
  detail::CopyRoute route = detail::CopyRoute::Auto;
  /// Small matrices keep to some of the grid's devices, and lower triangles turn it.
  bool may_use_fewer = false;
};

std::ostream& operator<<(std::ostream& out, const Machine& machine);

/// Holds five tiles of the size that random_shape() gives under it.
inline constexpr std::size_t tight_budget = 64 << 10;

std::vector<Machine> all_machines();

/// Why a test that needs this many GPUs cannot run, if it cannot. With TILESOLVE_REQUIRE_GPU=1,
/// having none is also a failure.
std::optional<std::string> missing_gpus(std::size_t needed = 1);

struct GuardedContext {
  Context context;
  GuardedExecutor* executor;
};

GuardedContext make_context(const Machine& machine);

/// Runs on each machine. Tests share one context for each, since a GPU's takes time to start.
class OnEachMachine : public ::testing::TestWithParam<Machine> {
 protected:
  void SetUp() override;
  static GuardedContext& guarded();
  static Context& context() { return guarded().context; }
};

/// Runs on the CPU and on the GPU.
class OnEachBackend : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
};

std::string backend_name(const ::testing::TestParamInfo<Backend>& info);

}  // namespace tilesolve::testing

#define RUN_ON_EACH_MACHINE(Suite)                                         \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(all_machines()), \
                           ::testing::PrintToStringParamName())

#define RUN_ON_EACH_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values(Backend::Cpu, Backend::Cuda), backend_name)
