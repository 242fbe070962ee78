#include <utility>

#include "tiles/runtime/placer.hpp"
#include "tiles/runtime/tile_size.hpp"

namespace tilesolve::detail {
namespace {

class LocalPlacer final : public Placer {
 public:
  LocalPlacer(std::unique_ptr<Executor> executor, const PlacementOptions& options, Backend backend)
      : executor_(std::move(executor)), placement_(*executor_, options), backend_(backend) {}

  [[nodiscard]] Grid grid() const override { return placement_.options().grid; }
  [[nodiscard]] Index tile_size_for(Index n, ElementType type) const override {
    return choose_tile_size(n, type, backend_, placement_.grid_for(n),
                            placement_.options().device_memory);
  }

  std::shared_ptr<Storage> allocate(const Layout& layout) override {
    return placement_.allocate(layout);
  }
  std::shared_ptr<Storage> allocate_on_host(const Layout& layout) override {
    return placement_.allocate_on_host(layout);
  }
  std::shared_ptr<Storage> allocate_on_devices(const Layout& layout) override {
    return placement_.allocate_on_devices(layout);
  }
  std::shared_ptr<Storage> borrow(const Layout& layout, void* array, Index ld) override {
    return placement_.borrow(layout, array, ld);
  }
  [[nodiscard]] Index slab_width_at_home(const TiledMatrix& matrix) const override {
    return placement_.slab_width_at_home(matrix);
  }

  [[nodiscard]] bool gains_from_residues(const ResidueOffer& offer) const override {
    return executor_->gains_from_residues(*offer.matrix, offer.ends_with_trtri,
                                          offer.matrix->devices);
  }
  Arithmetic run(std::vector<Task> tasks, Arithmetic requested) override {
    return placement_.run(std::move(tasks), requested);
  }
  void transfer(const TiledMatrix& matrix, const View& array, Transfer direction) override {
    placement_.transfer(matrix, array, direction);
  }
  const std::byte* fetch_diagonal(const TiledMatrix& matrix) override {
    return placement_.fetch_diagonal(matrix);
  }
  void wait() override { placement_.wait(); }

  void set_stream(void* cuda_stream) override { executor_->set_stream(cuda_stream); }
  void set_interrupt(const Interrupt& interrupt) override { executor_->set_interrupt(interrupt); }
  Executor* executor() override { return executor_.get(); }
  [[nodiscard]] bool has_budget() const override {
    return placement_.options().device_memory.has_value();
  }
  Submitter& submitter() override { return placement_.submitter(); }
  [[nodiscard]] Statistics statistics() const override { return placement_.statistics(); }
  [[nodiscard]] double completed_flops() const override { return executor_->completed_flops(); }

 private:
  std::unique_ptr<Executor> executor_;
  Placement placement_;
  Backend backend_;
};

}  // namespace

std::unique_ptr<Placer> make_local_placer(std::unique_ptr<Executor> executor,
                                          const PlacementOptions& options, Backend backend) {
  return std::make_unique<LocalPlacer>(std::move(executor), options, backend);
}

}  // namespace tilesolve::detail
