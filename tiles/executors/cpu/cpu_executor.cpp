#include "tiles/executors/cpu/cpu_executor.hpp"

#include <omp.h>

#include <cstdlib>

#include "kernels/host/dispatch.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/nvtx_range.hpp"

namespace tilesolve::detail {
namespace {

constexpr std::size_t most_queued = 65536;

}  // namespace

void CpuExecutor::run(const Job& job) {
  if (omp_get_thread_num() == 0 && !stopping_ && interrupt_.is_requested()) stopping_ = true;
  if (stopping_) return;
  const NvtxRange stage(job.stage);
  const NvtxRange task(label_of(job).c_str());
  const double start = job.timing != nullptr ? seconds_now() : 0;
  host::run(job.call);
  completed_flops_ += flops_of(job.call);
  if (job.timing != nullptr) *job.timing = {start, seconds_now(), omp_get_thread_num()};
}

void CpuExecutor::spawn(const Job* job) {
  // clang-format off
#pragma omp task firstprivate(job) priority(lanes::is_urgent(job->lane) ? 1 : 0) \
    depend(iterator(std::size_t i = 0 : job->reads.size()), in : *job->reads[i]) \
    depend(iterator(std::size_t i = 0 : job->writes.size()), inout : *job->writes[i])
  // clang-format on
  run(*job);
}

int CpuExecutor::thread_count() { return omp_get_max_threads(); }

std::size_t CpuExecutor::free_bytes(Space /*space*/) const { return free_host_bytes(); }

Space CpuExecutor::space_of(const void* /*array*/) const { return in_place_ ? 0 : pageable_host; }

std::byte* CpuExecutor::allocate(Space /*space*/, std::size_t bytes) {
  return allocate_host(bytes);
}

void CpuExecutor::release(Space /*space*/, std::byte* memory) noexcept { std::free(memory); }

void CpuExecutor::submit(const Job& job) {
  queued_.push_back(job);
  if (queued_.size() >= most_queued) CpuExecutor::wait();
}

void CpuExecutor::wait() {
  const host::SerialBlas serial_blas;
#pragma omp parallel if (queued_.size() > 1)
#pragma omp single
#pragma omp task  // libgomp can leak the dependency table of a thread's implicit task
  for (const Job& job : queued_) spawn(&job);
  queued_.clear();
  if (stopping_.exchange(false)) Interrupt::raise();
}

}  // namespace tilesolve::detail
