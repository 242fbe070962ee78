#include "tiles/executors/cpu/cpu_executor.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/cpu/job_graph.hpp"
#include "tiles/executors/cpu/threads.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/nvtx_range.hpp"

namespace tilesolve::detail {
namespace {

double work_of(const Call& call) {
  return flops_of(call) + tuning::flops_per_byte * static_cast<double>(call.last().bytes());
}

}  // namespace

void CpuExecutor::require_room_once() {
  if (!has_started_) require_room_for_threads();
  has_started_ = true;
}

void CpuExecutor::run_job(const Queued& queued, int thread) noexcept {
  if (thread == calling_thread && !stopping_ && interrupt_.is_requested()) stopping_ = true;
  const auto& [job, label] = queued;
  if (stopping_ || job.is_dropped()) return;
  const NvtxRange stage(job.stage);
  const NvtxRange task(label.c_str());
  const double start = job.timing != nullptr ? seconds_now() : 0;
  host::run(job.call);
  if (job.can_stop_flow() && job.call.operation.report->has_bad_row()) *job.has_failed = true;
  completed_flops_ += flops_of(job.call);
  if (job.timing != nullptr) *job.timing = {start, seconds_now(), thread};
}

int CpuExecutor::threads_for(const std::vector<Queued>& jobs) const {
  double work = 0;
  for (const Queued& queued : jobs) work += work_of(queued.job.call);
  return static_cast<int>(std::min<double>(
      {1 + work / work_per_thread_, static_cast<double>(jobs.size()), 1.0 * thread_count()}));
}

int CpuExecutor::thread_count() { return host_thread_count(); }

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
  if (queued_.empty()) return;
  const std::vector<Queued> jobs = std::exchange(queued_, {});
  JobGraph graph;
  for (const Queued& queued : jobs) graph.add(queued.job);

  // Other threads may take all of a short run's jobs, and they do not ask.
  stopping_ = interrupt_.is_requested();
  const host::SerialBlas serial_blas;
  run_on_threads(threads_for(jobs), [&](int thread) {
    while (const auto number = graph.take()) {
      run_job(jobs[*number], thread);
      graph.finish(*number);
    }
  });
  if (stopping_) Interrupt::raise();
}

}  // namespace tilesolve::detail
