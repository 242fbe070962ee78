#include "tiles/executors/cpu/cpu_batches.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "kernels/host/batch.hpp"
#include "kernels/host/dispatch.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/executors/cpu/threads.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail {

int CpuBatches::threads_for(const BatchCall& call, Index parts) const {
  const double work = static_cast<double>(call.count) * call.work();
  return static_cast<int>(std::min<double>(
      {1 + work / work_per_thread_, static_cast<double>(parts), 1.0 * host_thread_count()}));
}

void CpuBatches::run(const BatchCall& call, const Launch& /*launch*/) {
  if (call.routine == BatchRoutine::Check && call.count == 1) return check_in_strips(call);
  const int threads = threads_for(call, call.most_on_host_at_once());
  const std::size_t bytes = host::batch_scratch_bytes(call);
  const auto scratch =
      std::make_unique_for_overwrite<std::byte[]>(threads * bytes);  // NOLINT(*-c-arrays)
  const Index share = ceil_div(call.count, threads * tuning::shares_per_thread);
  std::atomic<Index> next = 0;
  std::atomic<int> has_findings = 0;
  const host::SerialBlas serial_blas;
  run_on_threads(threads, [&](int thread) {
    BatchCall own = call;
    int found = 0;
    own.has_findings = &found;
    for (Index first = 0; (first = next.fetch_add(share)) < call.count;) {
      host::run_batch(own, first, std::min(first + share, call.count),
                      scratch.get() + thread * bytes);
    }
    has_findings |= found;
  });
  if (has_findings != 0) *call.has_findings = 1;
}

// One matrix may be large, and its result's pages new, so the threads share its columns.
void CpuBatches::check_in_strips(const BatchCall& call) const {
  const Index strips = ceil_div(call.n, host::checked_strip_width);
  std::vector<Failure> failures(strips);
  const std::vector<double> scales = host::scales_of(call, 0);
  std::atomic<Index> next = 0;
  run_on_threads(threads_for(call, strips), [&](int /*thread*/) {
    for (Index strip = 0; (strip = next++) < strips;)
      failures[strip] = host::check_strip(call, scales.data(), strip);
  });
  call.deliver(0, {std::ranges::max(failures, {}, &Failure::code)});
}

void CpuBatches::gather_diagonals(const BatchCall& call, const Launch& /*launch*/,
                                  double* diagonals) {
  host::gather_diagonals(call, diagonals);
}

}  // namespace tilesolve::detail
