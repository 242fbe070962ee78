#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tiles/core/flow.hpp"
#include "tiles/runtime/kept_memory.hpp"
#include "tiles/runtime/placer.hpp"
#include "tiles/runtime/residue_guard.hpp"
#include "tilesolve/block_cyclic.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::detail {

class ClusterPlacer;

/// What a bad row in a report means.
enum class BadRow { Ignored, Pivot, FactorDiagonal, InverseDiagonal };

/// For the pivot of that row, which counts from 0.
NotPositiveDefinite not_definite(Index row);
/// Throws the error for that row, which counts from 0, unless it is Report::none.
void raise_if_bad(Index row, BadRow meaning);

using WarningHandler = std::function<void(const Warning&)>;

/// The state behind a Context.
class Engine {
 public:
  Engine(std::unique_ptr<Executor> executor, const PlacementOptions& options, Backend backend,
         std::string description);
  Engine(std::unique_ptr<Placer> placer, Backend backend, std::string description);

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] std::string description() const;
  Placer& placer() { return *placer_; }
  /// Null on the other back ends.
  [[nodiscard]] const ClusterPlacer* on_cluster() const;

  /// As the members of Context with these names.
  void set_stream(void* cuda_stream);
  void set_interrupt(const Interrupt& interrupt);
  void set_arithmetic(Arithmetic arithmetic);
  [[nodiscard]] Arithmetic arithmetic_used() const { return arithmetic_used_; }
  /// Returns the one that it had.
  WarningHandler set_warning_handler(WarningHandler handler) {
    return std::exchange(warning_handler_, std::move(handler));
  }

  [[nodiscard]] void* stream() const { return stream_; }
  [[nodiscard]] Interrupt& interrupt() { return interrupt_; }
  [[nodiscard]] Arithmetic arithmetic() const { return arithmetic_; }
  /// Not on a cluster.
  KeptMemory& kept_memory() { return kept_memory_; }
  /// One with the CPU back end, for work on host arrays that would not repay a trip to a GPU.
  const std::shared_ptr<Engine>& on_host();

  [[nodiscard]] bool wants_warnings() const { return static_cast<bool>(warning_handler_); }
  void warn(const Warning& warning) const {
    if (wants_warnings()) warning_handler_(warning);
  }

  /// Whether a mixed solve is to refine. Automatic arithmetic does so only where that is faster.
  [[nodiscard]] bool refines(Precision precision, Index n, Index nrhs) const;

  /// A single tile has no products. So if residues are forced, this cuts it into smaller ones.
  [[nodiscard]] Layout with_products(Layout layout) const;

  /// While one of these exists, products are native, whatever has been set. That is for the checks,
  /// and for solves, where by residues one huge right-hand side would cost the others their digits.
  class NativeArithmetic {
   public:
    explicit NativeArithmetic(Engine& engine)
        : engine_(engine), outer_(std::exchange(engine.arithmetic_, Arithmetic::Native)) {}
    ~NativeArithmetic() { engine_.arithmetic_ = outer_; }
    NativeArithmetic(const NativeArithmetic&) = delete;
    NativeArithmetic& operator=(const NativeArithmetic&) = delete;

   private:
    Engine& engine_;
    Arithmetic outer_;
  };

  /// A report that the next wait() completes, and throws about if it has a bad row.
  std::shared_ptr<Report> new_report(BadRow meaning);

  void run(Flow flow);
  /// Copies between a host array and the block of `matrix` that it says it begins at, and waits.
  void transfer(const TiledMatrix& matrix, const View& array, Transfer direction);
  /// Waits, and does as Placement says.
  const std::byte* fetch_diagonal(const TiledMatrix& matrix);
  void wait();
  /// As Context::run_to_end.
  void run_to_end(const std::function<void()>& work);
  /// Finishes all work, and leaves any error for the next wait().
  void drain() noexcept;

 private:
  struct PendingReport {
    std::shared_ptr<Report> report;
    BadRow meaning;
  };

  /// Waits, calls `work`, and drains if that throws.
  template <class Work>
  decltype(auto) when_idle(Work work);

  std::unique_ptr<Placer> placer_;
  Backend backend_;
  std::string description_;
  Arithmetic arithmetic_;
  Arithmetic arithmetic_used_ = Arithmetic::Native;
  ResidueGuard residue_guard_;
  WarningHandler warning_handler_;
  void* stream_ = nullptr;
  Interrupt interrupt_;
  KeptMemory kept_memory_{placer_->executor()};
  std::shared_ptr<Engine> on_host_;
  std::vector<PendingReport> pending_reports_;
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
