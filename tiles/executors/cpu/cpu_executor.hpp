#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "tiles/core/executor.hpp"
#include "tiles/executors/cpu/cpu_batches.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail {

/// Gathers jobs, and runs them on threads at the wait. Each of its devices is a pool of host
/// memory.
class CpuExecutor : public Executor {
 public:
  /// With `in_place`, the user's arrays count as being on device 0, and are not copied.
  explicit CpuExecutor(bool in_place, double work_per_thread = tuning::work_per_thread)
      : in_place_(in_place), work_per_thread_(work_per_thread) {}

  static int thread_count();

  [[nodiscard]] bool prefers_large_calls() const override { return false; }
  [[nodiscard]] int memory_id_of(Space /*space*/) const override { return 0; }
  [[nodiscard]] std::size_t free_bytes(Space space) const override;
  [[nodiscard]] Space space_of(const void* array) const override;

  std::byte* allocate(Space space, std::size_t bytes) override;
  void release(Space space, std::byte* memory) noexcept override;

  void run(const Call& call, const Launch& launch) override;
  BatchExecutor* batches() override {
    require_room_once();
    return &batches_;
  }
  void submit(const Job& job) override;
  void wait() override;
  void set_interrupt(const Interrupt& interrupt) override { interrupt_ = interrupt; }
  [[nodiscard]] double completed_flops() override { return completed_flops_; }

 private:
  // The label is made beforehand, since a thread has no way to report that memory ran out.
  struct Queued {
    Job job;
    std::string label;
  };

  void require_room_once();
  void run_job(const Queued& queued, int thread) noexcept;
  [[nodiscard]] int threads_for(const std::vector<Queued>& jobs) const;

  bool in_place_;
  double work_per_thread_;
  CpuBatches batches_{work_per_thread_};
  bool has_started_ = false;
  std::vector<Queued> queued_;
  std::atomic<double> completed_flops_ = 0;
  Interrupt interrupt_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace tilesolve::detail
