#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "tiles/core/executor.hpp"

namespace tilesolve::testing {

/// Stands before a real executor, and makes placement's mistakes visible. New memory, and a replica
/// about to be fetched, are filled with NaN. A job that reaches outside its device throws.
class GuardedExecutor final : public detail::Executor {
 public:
  GuardedExecutor(std::unique_ptr<Executor> inner, bool large_calls, bool stages)
      : inner_(std::move(inner)), large_calls_(large_calls), stages_(stages) {}

  [[nodiscard]] bool prefers_large_calls() const override { return large_calls_; }
  [[nodiscard]] bool gains_from_residues(const detail::Layout& matrix, bool ends_with_trtri,
                                         int devices) const override {
    return always_gains_ || inner_->gains_from_residues(matrix, ends_with_trtri, devices);
  }
  /// A device for each 64 rows, so that small matrices meet every subgrid.
  [[nodiscard]] int most_useful_devices(Index n) const override {
    return static_cast<int>(1 + n / 64);
  }
  [[nodiscard]] bool are_peers(detail::Space from, detail::Space to) const override {
    return !stages_ && inner_->are_peers(from, to);
  }
  [[nodiscard]] std::size_t residue_workspace_bytes(const detail::Layout& matrix,
                                                    int extra_moduli) const override {
    return inner_->residue_workspace_bytes(matrix, extra_moduli);
  }
  [[nodiscard]] int memory_id_of(detail::Space space) const override {
    return inner_->memory_id_of(space);
  }
  [[nodiscard]] std::size_t free_bytes(detail::Space space) const override {
    return inner_->free_bytes(space);
  }
  [[nodiscard]] detail::Space space_of(const void* array) const override;

  std::byte* allocate(detail::Space space, std::size_t bytes) override;
  void release(detail::Space space, std::byte* memory) noexcept override;

  void run(const detail::Call& call, const detail::Launch& launch) override {
    inner_->run(call, launch);
  }
  detail::BatchExecutor* batches() override { return inner_->batches(); }
  void submit(const detail::Job& job) override;
  void end_flow() override { inner_->end_flow(); }
  void wait() override { inner_->wait(); }
  void set_stream(void* stream) override { inner_->set_stream(stream); }
  void set_interrupt(const detail::Interrupt& interrupt) override {
    inner_->set_interrupt(interrupt);
  }
  [[nodiscard]] double completed_flops() override { return inner_->completed_flops(); }

  /// Has any matrix count as large enough for residues.
  void always_gain_from_residues() { always_gains_ = true; }
  [[nodiscard]] std::size_t live_allocations() const { return regions_.size(); }

 private:
  struct Region {
    detail::Space space;
    std::size_t bytes;
  };

  [[nodiscard]] const std::pair<const std::byte* const, Region>* region_of(const void* data) const;
  void require_in_its_space(const detail::View& view) const;
  void fill_with_nan(detail::View view, detail::Token token, int queue);

  std::unique_ptr<Executor> inner_;
  bool large_calls_;
  bool stages_;
  bool always_gains_ = false;
  std::map<const std::byte*, Region> regions_;
};

}  // namespace tilesolve::testing
