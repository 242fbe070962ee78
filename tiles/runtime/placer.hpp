#pragma once

#include <memory>

#include "tiles/placement/placement.hpp"

namespace tilesolve::detail {

/// Where a context keeps its matrices and runs its flows: on the devices of this process, or on the
/// ranks of a cluster. The members are as Placement and Executor say.
class Placer {
 public:
  virtual ~Placer() = default;

  [[nodiscard]] virtual Grid grid() const = 0;
  /// The default, for a matrix whose longer side is `n`.
  [[nodiscard]] virtual Index tile_size_for(Index n, ElementType type) const = 0;

  virtual std::shared_ptr<Storage> allocate(const Layout& layout) = 0;
  virtual std::shared_ptr<Storage> allocate_on_host(const Layout& layout) = 0;
  virtual std::shared_ptr<Storage> allocate_on_devices(const Layout& layout) = 0;
  virtual std::shared_ptr<Storage> borrow(const Layout& layout, void* array, Index ld) = 0;
  [[nodiscard]] virtual Index slab_width_at_home(const TiledMatrix& matrix) const = 0;

  /// Assumes that there is room for them.
  [[nodiscard]] virtual bool gains_from_residues(const ResidueOffer& offer) const = 0;
  virtual Arithmetic run(std::vector<Task> tasks, Arithmetic requested) = 0;
  virtual void transfer(const TiledMatrix& matrix, const View& array, Transfer direction) = 0;
  /// For a matrix on this process's GPUs.
  virtual const std::byte* fetch_diagonal(const TiledMatrix& /*matrix*/) {
    throw Error("a cluster's diagonal takes a flow");
  }
  virtual void wait() = 0;

  virtual void set_stream(void* cuda_stream) = 0;
  virtual void set_interrupt(const Interrupt& interrupt) = 0;
  /// Null on a cluster.
  virtual Executor* executor() { return nullptr; }
  [[nodiscard]] virtual bool has_budget() const { return false; }
  /// For tracing.
  virtual Submitter& submitter() = 0;
  [[nodiscard]] virtual Statistics statistics() const = 0;
  [[nodiscard]] virtual double completed_flops() const = 0;
};

std::unique_ptr<Placer> make_local_placer(std::unique_ptr<Executor> executor,
                                          const PlacementOptions& options, Backend backend);

}  // namespace tilesolve::detail
