#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/machine.hpp"
#include "tiles/algorithms/algorithms.hpp"
#include "tiles/executors/trace/simulator.hpp"
#include "tiles/placement/placement.hpp"

namespace tilesolve::testing {
namespace {

using namespace detail;

class Tracing : public OnEachBackend {};
RUN_ON_EACH_BACKEND(Tracing);

TEST_P(Tracing, TheTimelineObeysTheGraph) {
  Context context = make_context({GetParam(), {1, 2}}).context;
  const Matrix a = context.allocate_triangle(100, Precision::Double, Uplo::Lower, 25);
  TestMatrix(TestMatrix::Kind::Hilbert).load(Uplo::Lower, a);
  const Index before = context.statistics().tasks;
  Trace trace(context);
  EXPECT_THROW(Trace{context}, InvalidArgument);
  invert(a);
  std::ostringstream graph;
  std::stringstream timeline;
  trace.write_graph(graph);
  trace.write_timeline(timeline);

  std::vector<nlohmann::json> jobs;
  std::map<std::string, std::set<int>> devices_of_stage;
  const auto file = nlohmann::json::parse(timeline);
  for (const auto& event : file.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    jobs.push_back(event);
    devices_of_stage[event.at("cat")].insert(event.at("pid").get<int>());
  }
  ASSERT_EQ(std::ssize(jobs), context.statistics().tasks - before);
  EXPECT_EQ(jobs[0].at("name"), "potrf(0,0)");
  for (const char* stage : {"POTRF", "TRTRI", "LAUUM"})
    EXPECT_EQ(devices_of_stage[stage].size(), 2);

  const std::string dot = graph.str();
  const std::regex edge(R"(t(\d+) -> t(\d+))");
  std::size_t edges = 0;
  for (std::sregex_iterator match(dot.begin(), dot.end(), edge), end; match != end; ++match) {
    const auto& earlier = jobs.at(std::stoul((*match)[1]));
    const auto& later = jobs.at(std::stoul((*match)[2]));
    constexpr double clock_resolution = 2;  // microseconds
    EXPECT_LE(earlier.at("ts").get<double>() + earlier.at("dur").get<double>(),
              later.at("ts").get<double>() + clock_resolution);
    ++edges;
  }
  EXPECT_GT(edges, jobs.size());
}

// Kernels take a second for each flop, and copies a second for each byte.
struct Simulation {
  explicit Simulation(Grid grid, double share = 1, double peer_bandwidth = 1e30)
      : simulator({.devices = device_count(grid),
                   .device_bytes = 1 << 30,
                   .cost_of =
                       [share](const Call& call) {
                         return KernelCost{flops_of(call), share};
                       },
                   .peer_bandwidth = peer_bandwidth}),
        placement(simulator, {grid}) {}

  double seconds_to_invert(Index n) {
    const auto a = placement.allocate({n, n, 4, ElementType::Double, Part::Lower});
    Report report;
    Flow flow;
    algorithms::invert(flow, Block(*a), report, report);
    placement.run(std::move(flow).tasks(), Arithmetic::Native);
    placement.wait();
    return simulator.seconds();
  }

  Simulator simulator;
  Placement placement;
};

TEST(Simulator, OneBusyDeviceTakesTheSumOfItsWork) {
  EXPECT_NEAR(Simulation({1, 1}).seconds_to_invert(64), 64 * 64 * 64, 1e-3);
}

TEST(Simulator, KernelsThatLeaveRoomOverlap) {
  const double seconds = Simulation({1, 1}, 0.5).seconds_to_invert(64);
  EXPECT_THAT(seconds / (64 * 64 * 64), ::testing::AllOf(::testing::Ge(0.5), ::testing::Lt(0.9)));
}

TEST(Simulator, AGridSharesTheWorkUnlessItsLinksAreSlow) {
  const double ideal = 128.0 * 128 * 128 / 4;
  const double fast = Simulation({2, 2}).seconds_to_invert(128);
  EXPECT_GE(fast, ideal);
  EXPECT_LT(fast, 1.15 * ideal);

  Simulation slow({2, 2}, 1, 0.01);
  const double seconds = slow.seconds_to_invert(128);
  EXPECT_GE(seconds, static_cast<double>(slow.placement.statistics().bytes_copied) / 4 / 0.01);
}

// The triangle takes 18.3 GB, and its records 4.2 GB.
TEST(Simulator, AStreamedMatrixTakesResiduesIfTheyLeaveRoomForItsTiles) {
  for (const auto& [gibibytes, expected] :
       {std::pair{16, Arithmetic::Residues}, {8, Arithmetic::Native}}) {
    Simulator simulator({.device_bytes = std::size_t{80} << 30,
                         .cost_of = [](const Call&) { return KernelCost{1}; },
                         .host_bandwidth = 1e9,
                         .gains_from_residues = [](const Layout&) { return true; }});
    const std::size_t budget = static_cast<std::size_t>(gibibytes) << 30;
    Placement placement(simulator, {.device_memory = budget});
    const auto a = placement.allocate({65536, 65536, 4096, ElementType::Double, Part::Lower});
    Report report;
    Flow flow;
    algorithms::invert(flow, Block(*a), report, report);
    EXPECT_EQ(placement.run(std::move(flow).tasks(), Arithmetic::Auto), expected);
    placement.wait();
    EXPECT_GT(placement.statistics().host_bytes_copied, 0);
    EXPECT_LT(placement.statistics().peak_device_bytes, budget);
  }
}

// Kernels take a second, and each link carries a byte in a second after a latency of ten.
TEST(Simulator, ChargesEachCallOfARoute) {
  const auto seconds_to_copy = [](Part part, bool has_peer_access) {
    Simulator simulator({.devices = 2,
                         .device_bytes = 1 << 30,
                         .cost_of = [](const Call&) { return KernelCost{1}; },
                         .peer_bandwidth = 1,
                         .host_bandwidth = 1,
                         .copy_latency = 10,
                         .has_peer_access = has_peer_access});
    Memory memory(simulator, 2, {});
    Submitter submitter(simulator, memory, 2);
    const std::array arrays{memory.allocate(0, 128), memory.allocate(1, 128)};
    const auto end = [&](Space space) {
      return Copy::End{
          {.data = arrays.at(space).get(), .ld = 4, .rows = 4, .cols = 4, .space = space},
          arrays.at(space).get()};
    };
    Copier copier(simulator, submitter, memory);
    copier.copy({.from = end(0), .to = end(1), .part = part});
    submitter.wait();
    return simulator.seconds();
  };
  EXPECT_DOUBLE_EQ(seconds_to_copy(Part::Full, true), 138);
  EXPECT_DOUBLE_EQ(seconds_to_copy(Part::Lower, true), 139);
  EXPECT_DOUBLE_EQ(seconds_to_copy(Part::Full, false), 2 * 138);
}

}  // namespace
}  // namespace tilesolve::testing
