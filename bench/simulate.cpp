#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "bench/kernel_times.hpp"
#include "tiles/algorithms/algorithms.hpp"
#include "tiles/core/names.hpp"
#include "tiles/executors/thresholds.hpp"
#include "tiles/placement/placement.hpp"
#include "tiles/runtime/tile_size.hpp"

namespace tilesolve::bench {
namespace {

using namespace detail;

struct Scenario {
  std::string kernel_file;
  std::vector<Index> sizes{16384, 32768, 65536, 131072};
  std::vector<int> device_counts{1, 2, 4, 8};
  std::vector<Index> tile_sizes{0};
  std::vector<Index> look_aheads{PlacementOptions{}.look_ahead};
  std::vector<std::string> arithmetics{"auto"};
  bool is_staged = false;
  double device_gigabytes = 150;
  double peer_gigabytes_a_second = 300;
  double host_gigabytes_a_second = 50;
  double microseconds_to_submit = 29;
};

// As the executor chooses on Hopper.
bool gains_from_residues(const Scenario& scenario, const Layout& matrix, int devices) {
  const bool is_fast = !scenario.is_staged && scenario.peer_gigabytes_a_second > 100;
  return reaches(tuning::residues_on_hopper, matrix, false) &&
         links_can_carry_residues(is_fast ? Links::Fast : Links::Slow, matrix, devices);
}

void predict(const Scenario& scenario, const KernelTimes& times, Index n, int devices,
             Index tile_size, Index look_ahead, const std::string& arithmetic) {
  const Grid grid = squarest_grid(devices);
  if (tile_size == 0) tile_size = choose_tile_size(n, ElementType::Double, Backend::Cuda, grid, {});
  if (std::ranges::count(times.tile_sizes(), tile_size) == 0 ||
      ceil_div(n, tile_size) > max_tiles_a_side) {
    throw std::invalid_argument(
        fmt::format("NB = {} was not measured, or is too small", tile_size));
  }
  Simulator simulator(
      {.devices = devices,
       .device_bytes = static_cast<std::size_t>(scenario.device_gigabytes * 1e9),
       .cost_of = [&](const Call& call) { return times.cost_of(call, tile_size); },
       .peer_bandwidth = scenario.peer_gigabytes_a_second * 1e9,
       .host_bandwidth = scenario.host_gigabytes_a_second * 1e9,
       .copy_latency = 10e-6,
       .has_peer_access = !scenario.is_staged,
       .seconds_to_submit = scenario.microseconds_to_submit * 1e-6,
       .gains_from_residues =
           [&](const Layout& matrix) { return gains_from_residues(scenario, matrix, devices); }});
  Placement placement(simulator,
                      {.grid = grid, .freedom = GridFreedom::Shape, .look_ahead = look_ahead});
  const auto a = placement.allocate({n, n, tile_size, ElementType::Double, Part::Lower});
  Report report;
  Flow flow;
  algorithms::invert(flow, Block(*a), report, report);
  const auto requested = static_cast<Arithmetic>(std::ranges::find(arithmetic_names, arithmetic) -
                                                 arithmetic_names.begin());
  const Arithmetic used = placement.run(std::move(flow).tasks(), requested);
  placement.wait();

  const Statistics totals = placement.statistics();
  fmt::print("{},{},{},{},{},{:.1f},{},{},{},{}\n", n, devices, tile_size, look_ahead,
             name_of(used), simulator.seconds() * 1e3, totals.bytes_copied,
             totals.host_bytes_copied, totals.peak_device_bytes, totals.tasks);
}

void predict_all(const Scenario& scenario) {
  const KernelTimes times(scenario.kernel_file);
  fmt::print("# simulated, with {} GB/s between GPUs\n", scenario.peer_gigabytes_a_second);
  fmt::print(
      "n,gpus,nb,look_ahead,arithmetic,milliseconds,peer_bytes,host_bytes,peak_device_bytes,"
      "tasks\n");
  for (const Index n : scenario.sizes) {
    for (const int devices : scenario.device_counts) {
      for (const Index tile_size : scenario.tile_sizes) {
        for (const Index look_ahead : scenario.look_aheads) {
          for (const std::string& arithmetic : scenario.arithmetics)
            predict(scenario, times, n, devices, tile_size, look_ahead, arithmetic);
        }
      }
    }
  }
}

int run(int argc, char** argv) {
  Scenario s;
  CLI::App app("Predicts the time of an inversion on several GPUs, and prints CSV.");
  app.require_subcommand(1);
  app.add_subcommand("kernels", "Measure this GPU's kernel times")->callback(measure_kernels);
  CLI::App* replay = app.add_subcommand("predict", "Replay the placed tasks against those times");
  replay->callback([&] { predict_all(s); });
  replay->add_option("KERNELS", s.kernel_file, "The CSV of kernel times")->required();
  const auto add = [&](const char* name, auto& target, const char* help, double least,
                       double most) {
    replay->add_option(name, target, help)
        ->delimiter(',')
        ->capture_default_str()
        ->check(CLI::Range(least, most));
  };
  add("--sizes", s.sizes, "N", 1, 1e6);
  add("--gpus", s.device_counts, "Numbers of GPUs", 1, 64);
  add("--nb", s.tile_sizes, "Tile sizes; 0 is the default one", 0, 1e5);
  add("--look-ahead", s.look_aheads, "In steps", 0, 100);
  replay->add_option("--arithmetic", s.arithmetics, "Of the products")
      ->delimiter(',')
      ->capture_default_str()
      ->check(CLI::IsMember(
          std::vector<std::string>(arithmetic_names.begin(), arithmetic_names.end())));
  replay->add_flag("--staged", s.is_staged, "The GPUs are not peers, so tiles cross the host");
  add("--memory", s.device_gigabytes, "GB on each GPU", 1, 1e3);
  add("--link", s.peer_gigabytes_a_second, "GB/s into, and out of, each GPU", 0.1, 1e4);
  add("--host-link", s.host_gigabytes_a_second, "GB/s each way with the host", 0.1, 1e4);
  add("--submit", s.microseconds_to_submit, "Microseconds to submit a task", 0, 1e4);
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace tilesolve::bench

int main(int argc, char** argv) {
  try {
    return tilesolve::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
