#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tiles/core/flow.hpp"
#include "tiles/runtime/placer.hpp"
#include "tilesolve/block_cyclic.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

class ClusterPlacer;

/// What a bad row in a report means.
enum class Concern { None, Pivot, FactorDiagonal, InverseDiagonal };

/// Throws the error for that row, which counts from 0, unless it is Report::none.
void raise_if_bad(Index row, Concern concern);

/// The state behind a Context.
class Engine {
 public:
  Engine(std::unique_ptr<Executor> executor, const PlacementOptions& options, Backend backend,
         std::string description);
  Engine(std::unique_ptr<Placer> placer, Backend backend, std::string description);

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] std::string description() const;
  Placer& placement() { return *placer_; }
  /// Null on the other back ends.
  [[nodiscard]] const ClusterPlacer* on_cluster() const;

  /// A report that the next wait() completes, and throws about if it has a bad row.
  std::shared_ptr<Report> watch(Concern concern);

  void run(Flow flow);
  /// Copies between a host array and the block of `matrix` that it says it begins at, and waits.
  void exchange(const TiledMatrix& matrix, const View& array, Placement::Direction direction);
  void wait();
  /// As Context::run_to_end.
  void run_to_end(const std::function<void()>& work);
  /// Finishes all work, and leaves any error for the next wait().
  void drain() noexcept;

 private:
  struct Watch {
    std::shared_ptr<Report> report;
    Concern concern;
  };

  std::unique_ptr<Placer> placer_;
  Backend backend_;
  std::string description_;
  std::vector<Watch> watches_;
  std::exception_ptr failure_;
};

/// Chooses the back end and the devices.
std::shared_ptr<Engine> start_engine(const ContextOptions& options);
/// The communicator is a Fortran handle, or else the world.
std::shared_ptr<Engine> start_on_cluster(const ContextOptions& options,
                                         std::optional<int> communicator, GridOrder order);

/// Checks the sizes, and chooses the tile size if it is 0.
Layout make_layout(Engine& engine, Index rows, Index cols, ElementType type, Part stored,
                   Index tile_size);

}  // namespace tilesolve::detail
