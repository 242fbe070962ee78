#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tiles/core/dependencies.hpp"
#include "tiles/core/executor.hpp"

namespace tilesolve::detail {

struct KernelCost {
  /// With the GPU to itself.
  double seconds = 0;
  /// How much of the GPU it then uses, from 0 to 1. Other kernels can have the rest.
  double share = 1;
};

struct SimulatedMachine {
  int devices = 1;
  std::size_t device_bytes = 0;
  std::function<KernelCost(const Call&)> cost_of{};
  /// Bytes a second into a device, and as many out of it, from or to another device or the host.
  double peer_bandwidth = 0;
  double host_bandwidth = 0;
  double copy_latency = 0;
  /// Without it, copies between devices are staged through the host.
  bool has_peer_access = true;
  /// One host thread submits all jobs.
  double seconds_to_submit = 0;
  /// As Executor's member says. Without it, none does.
  std::function<bool(const Layout&)> gains_from_residues{};
};

/// An executor that computes nothing: it replays the jobs that it is given against a model of the
/// machine, and keeps the time. As on a GPU, each queue runs in order and urgent queues go first.
class Simulator final : public Executor {
 public:
  explicit Simulator(SimulatedMachine machine);

  /// Simulated time up to the last wait.
  [[nodiscard]] double seconds() const { return now_; }

  [[nodiscard]] bool prefers_large_calls() const override { return true; }
  [[nodiscard]] bool gains_from_residues(const Layout& matrix, bool /*ends_with_trtri*/,
                                         int /*devices*/) const override {
    return machine_.gains_from_residues && machine_.gains_from_residues(matrix);
  }
  [[nodiscard]] bool are_peers(Space /*from*/, Space /*to*/) const override {
    return machine_.has_peer_access;
  }
  [[nodiscard]] int memory_id_of(Space space) const override { return space; }
  [[nodiscard]] std::size_t free_bytes(Space space) const override;
  [[nodiscard]] Space space_of(const void* /*array*/) const override { return 0; }

  std::byte* allocate(Space space, std::size_t bytes) override;
  void release(Space space, std::byte* memory) noexcept override;

  /// The model has no streams of a caller's, so this takes the first queue.
  void run(const Call& call, const Launch& launch) override {
    submit({.call = call, .device = launch.device});
  }
  void submit(const Job& job) override;
  void wait() override;

 private:
  /// Each job needs shares of one or two of these: a device's cores, or a port of its links.
  enum Resource { cores, peer_in, peer_out, host_in, host_out, resources_a_device };

  struct Pending {
    double seconds_left;
    double share;
    bool urgent;
    std::vector<std::size_t> resources;
    std::size_t unfinished_predecessors = 0;
    std::vector<std::size_t> successors{};
  };
  struct Reservation {
    Space space;
    std::byte* memory;
    std::size_t bytes;
  };

  [[nodiscard]] Pending model(const Job& job) const;
  [[nodiscard]] std::vector<double> speeds(const std::vector<std::size_t>& running) const;

  SimulatedMachine machine_;
  std::vector<Reservation> reservations_;
  std::vector<Pending> jobs_;
  DependencyTracker tracker_;
  std::vector<std::byte> queue_tokens_;
  double now_ = 0;
};

}  // namespace tilesolve::detail
