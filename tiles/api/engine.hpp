#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "tiles/placement/placement.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

/// What a bad row in a report means.
enum class Concern { None, Pivot, FactorDiagonal, InverseDiagonal };

/// Throws the error for that row, which counts from 0, unless it is Report::none.
void raise_if_bad(Index row, Concern concern);

/// The state behind a Context.
class Engine {
 public:
  Engine(std::unique_ptr<Executor> executor, const PlacementOptions& options, Backend backend,
         std::string description);

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] const std::string& description() const { return description_; }
  Placement& placement() { return placement_; }
  Executor& executor() { return *executor_; }

  /// A report that the next wait() completes, and throws about if it has a bad row.
  std::shared_ptr<Report> watch(Concern concern);

  void run(const Flow& flow);
  void wait();
  /// Finishes all work, and leaves any error for the next wait().
  void drain() noexcept;

 private:
  struct Watch {
    std::shared_ptr<Report> report;
    Concern concern;
  };

  std::unique_ptr<Executor> executor_;
  Placement placement_;
  Backend backend_;
  std::string description_;
  std::vector<Watch> watches_;
  std::exception_ptr failure_;
};

/// Chooses the back end and the devices.
std::shared_ptr<Engine> start_engine(const ContextOptions& options);

}  // namespace tilesolve::detail
