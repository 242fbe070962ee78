#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tiles/core/task.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

/// A digest of a call's arguments, by which ranks see that they are making the same call.
struct Signature {
  std::uint64_t value = 0;

  Signature& add(std::initializer_list<Index> numbers) {
    for (const Index number : numbers)
      value =
          (std::rotl(value, 29) ^ (static_cast<std::uint64_t>(number) + 1)) * 0x9e3779b97f4a7c15;
    return *this;
  }
  Signature& add(const Layout& layout) {
    return add({layout.rows, layout.cols, layout.tile_size, static_cast<Index>(layout.type),
                static_cast<Index>(layout.stored)});
  }
};

/// What one flow cost.
struct FlowCost {
  Index tasks = 0;
  std::size_t bytes_received = 0;
  /// The most that was held at once in copies of other ranks' tiles, and in transient ones.
  std::size_t peak_copy_bytes = 0;
};

/// The ranks of a job, each with its StarPU. The `space` of a tile's home is its owner's rank, and
/// only there does its address mean anything. Between calls, neither StarPU nor MPI is at work.
class Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Whether every rank has one.
  [[nodiscard]] virtual bool has_gpus() const = 0;
  /// Of this rank's workers.
  [[nodiscard]] virtual std::string description() const = 0;

  /// This rank's share of its host's free memory.
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;

  // Every rank must call the rest.

  /// Runs `work`, and then waits for the other ranks. Throws the same error on all of them if the
  /// work threw on any, if their signatures differ, or if a rank has given up an enclosing piece of
  /// work.
  virtual void together(const std::function<void()>& work, Signature signature) = 0;
  /// Only straight after together(), since it cannot notice that a rank has given up.
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// Whether every rank's GPU gains, as Executor's member says, and the network can carry them.
  virtual bool gains_from_residues(const Layout& matrix, bool ends_with_trtri) = 0;
  /// Whether run() would find the memory for them on every rank.
  virtual bool has_room_for(std::span<const Task> tasks, Grid grid) = 0;
  /// Finishes the tasks and completes their reports, and counts this rank's flops as it goes.
  /// Returns the cost on each rank.
  virtual std::vector<FlowCost> run(std::span<const Task> tasks, Grid grid,
                                    std::atomic<double>& flops) = 0;
};

/// What the cluster module offers. It is loaded only on request, so that nothing else needs MPI.
struct StarpuModule {
  /// The communicator is a Fortran handle. Without one, it is the world, and MPI is started if it
  /// has not been. A host's ranks take the `gpus` in turn.
  std::shared_ptr<Cluster> (*join)(std::optional<int> communicator, const std::vector<int>& gpus);
};

/// Throws DeviceError, with the reason, if the module or its libraries are missing, or the module
/// is of another build.
const StarpuModule& load_starpu_module();

}  // namespace tilesolve::detail
