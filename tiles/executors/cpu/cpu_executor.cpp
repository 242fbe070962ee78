#include "tiles/executors/cpu/cpu_executor.hpp"

#include <omp.h>

#include <cstdlib>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/nvtx_range.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail {

void CpuExecutor::require_room_once() {
  if (!has_started_) require_room_for_threads();
  has_started_ = true;
}

// Thread 0 is the caller's.
bool CpuExecutor::should_stop() {
  if (omp_get_thread_num() == 0 && !stopping_ && interrupt_.is_requested()) stopping_ = true;
  return stopping_;
}

void CpuExecutor::run_job(const Queued& queued) {
  if (should_stop()) return;
  const auto& [job, label] = queued;
  const NvtxRange stage(job.stage);
  const NvtxRange task(label.c_str());
  const double start = job.timing != nullptr ? seconds_now() : 0;
  host::run(job.call);
  completed_flops_ += flops_of(job.call);
  if (job.timing != nullptr) *job.timing = {start, seconds_now(), omp_get_thread_num()};
}

void CpuExecutor::spawn(const Queued* queued) {
  if (should_stop()) return;
  const Job* job = &queued->job;
  // clang-format off
#pragma omp task firstprivate(queued) priority(queues::is_urgent(job->queue) ? 1 : 0) \
    depend(iterator(std::size_t i = 0 : job->reads.size()), in : *job->reads[i]) \
    depend(iterator(std::size_t i = 0 : job->writes.size()), inout : *job->writes[i])
  // clang-format on
  run_job(*queued);
}

int CpuExecutor::thread_count() { return omp_get_max_threads(); }

std::size_t CpuExecutor::free_bytes(Space /*space*/) const { return free_host_bytes(); }

Space CpuExecutor::space_of(const void* /*array*/) const { return in_place_ ? 0 : pageable_host; }

std::byte* CpuExecutor::allocate(Space /*space*/, std::size_t bytes) {
  return allocate_host(bytes);
}

void CpuExecutor::release(Space /*space*/, std::byte* memory) noexcept { std::free(memory); }

void CpuExecutor::run(const Call& call, const Launch& /*launch*/) {
  require_room_once();
  const host::SerialBlas serial_blas;
  host::run(call);
}

void CpuExecutor::submit(const Job& job) {
  require_room_once();
  queued_.push_back({job, label_of(job)});
  if (queued_.size() >= tuning::most_queued_jobs) CpuExecutor::wait();
}

void CpuExecutor::wait() {
  // Other threads may take all of a short run's tasks, and they do not ask.
  stopping_ = !queued_.empty() && interrupt_.is_requested();
  const host::SerialBlas serial_blas;
#pragma omp parallel if (queued_.size() > 1)
#pragma omp single
#pragma omp task  // libgomp can leak the dependency table of a thread's implicit task
  {
    for (const Queued& queued : queued_) spawn(&queued);
      // Older libgomps, such as PyTorch's, crash if a task gets ready after its parent has ended.
#pragma omp taskwait
  }
  queued_.clear();
  if (stopping_.exchange(false)) Interrupt::raise();
}

}  // namespace tilesolve::detail
