#include "tiles/executors/cudastf/job_timer.hpp"

#include "kernels/cuda/status.hpp"
#include "tiles/executors/host_system.hpp"

namespace tilesolve::detail::gpu {

void JobTimer::start(int gpu, cudaStream_t stream, const Job& job) {
  if (!origins_.contains(gpu)) {
    Event event = record_event(stream);
    check(cudaEventSynchronize(event.get()), "starting a timeline");
    origins_.emplace(gpu, Origin{std::move(event), seconds_now()});
  }
  job.timing->worker = job.queue;
  laps_.push_back({gpu, record_event(stream), Event(nullptr, cudaEventDestroy), job.timing});
}

void JobTimer::stop(cudaStream_t stream) { laps_.back().end = record_event(stream); }

void JobTimer::read() {
  for (const Lap& lap : laps_) {
    if (!lap.end) continue;  // its launch failed
    const Origin& origin = origins_.at(lap.gpu);
    const auto seconds_at = [&](const Event& event) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, origin.event.get(), event.get()), "timing a task");
      return origin.seconds + milliseconds / 1e3;
    };
    lap.timing->start = seconds_at(lap.start);
    lap.timing->end = seconds_at(lap.end);
  }
}

}  // namespace tilesolve::detail::gpu
