#include "tiles/executors/trace/simulator.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

Simulator::Simulator(SimulatedMachine machine)
    : machine_(std::move(machine)),
      queue_tokens_(static_cast<std::size_t>(machine_.devices) * queues::count) {}

std::size_t Simulator::free_bytes(Space space) const {
  if (!is_device(space)) return std::numeric_limits<std::size_t>::max();
  std::size_t free = machine_.device_bytes;
  for (const Reservation& reservation : reservations_) {
    if (reservation.space == space) free -= std::min(free, reservation.bytes);
  }
  return free;
}

// Tiles need only distinct addresses. Pinned memory is writable, because reports are set up in it.
std::byte* Simulator::allocate(Space space, std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, is_device(space) ? PROT_NONE : PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory("no address space is left for the simulation");
  reservations_.push_back({space, static_cast<std::byte*>(memory), bytes});
  return reservations_.back().memory;
}

void Simulator::release(Space /*space*/, std::byte* memory) noexcept {
  const auto reservation = std::ranges::find(reservations_, memory, &Reservation::memory);
  munmap(memory, reservation->bytes);
  reservations_.erase(reservation);
}

void Simulator::submit(const Job& job) {
  std::vector<Token> writes = job.writes;
  writes.push_back(
      &queue_tokens_[job.device * queues::count + job.queue]);  // a queue runs in order
  Pending pending = model(job);
  for (const std::size_t predecessor : tracker_.add(job.reads, writes)) {
    jobs_[predecessor].successors.push_back(jobs_.size());
    ++pending.unfinished_predecessors;
  }
  jobs_.push_back(std::move(pending));
}

Simulator::Pending Simulator::model(const Job& job) const {
  const auto of = [](Space device, Resource resource) -> std::size_t {
    return static_cast<std::size_t>(device) * resources_a_device + resource;
  };
  const bool urgent = queues::is_urgent(job.queue);
  const Space from = job.call.operands[0].space;
  const Space to = job.call.last().space;
  if (job.call.operation.kernel != Kernel::lacpy || from == to) {
    const KernelCost cost = machine_.cost_of(job.call);
    return {cost.seconds, cost.share, urgent, {of(job.device, cores)}};
  }
  const bool between_peers = is_device(from) && is_device(to);
  const double seconds = machine_.copy_latency +
                         static_cast<double>(job.call.last().bytes()) /
                             (between_peers ? machine_.peer_bandwidth : machine_.host_bandwidth);
  if (between_peers) {
    // A triangle crosses as its rectangle, and a kernel then masks it.
    const double masking =
        job.call.operation.part == Part::Full ? 0 : machine_.cost_of(job.call).seconds;
    return {seconds + masking, 1, urgent, {of(from, peer_out), of(to, peer_in)}};
  }
  return {seconds, 1, urgent, {of(job.device, is_device(to) ? host_in : host_out)}};
}

// Urgent jobs, and then the oldest, take what they can use of what is left.
std::vector<double> Simulator::speeds(const std::vector<std::size_t>& running) const {
  std::vector<double> left(static_cast<std::size_t>(machine_.devices) * resources_a_device, 1.0);
  std::vector<double> result(running.size());
  for (const bool urgent : {true, false}) {
    for (std::size_t i = 0; i < running.size(); ++i) {
      const Pending& job = jobs_[running[i]];
      if (job.urgent != urgent) continue;
      double taken = job.share;
      for (const std::size_t resource : job.resources) taken = std::min(taken, left[resource]);
      for (const std::size_t resource : job.resources) left[resource] -= taken;
      result[i] = taken / job.share;
    }
  }
  return result;
}

void Simulator::wait() {
  constexpr double rounding = 1e-12;
  const double start = now_;
  std::vector<std::size_t> running;
  std::size_t submitted = 0;
  while (submitted < jobs_.size() || !running.empty()) {
    // Advance to the next event: a submission, or the end of a job.
    const std::vector<double> speed = speeds(running);
    const double next_submission =
        submitted < jobs_.size()
            ? start + static_cast<double>(submitted + 1) * machine_.seconds_to_submit
            : std::numeric_limits<double>::infinity();
    double lapse = std::max(next_submission - now_, 0.0);
    for (std::size_t i = 0; i < running.size(); ++i) {
      if (speed[i] > 0) lapse = std::min(lapse, jobs_[running[i]].seconds_left / speed[i]);
    }
    now_ += lapse;

    std::vector<std::size_t> continuing;
    std::vector<std::size_t> released;
    for (std::size_t i = 0; i < running.size(); ++i) {
      Pending& job = jobs_[running[i]];
      job.seconds_left -= lapse * speed[i];
      if (job.seconds_left > rounding) {
        continuing.push_back(running[i]);
        continue;
      }
      for (const std::size_t next : job.successors) {
        if (--jobs_[next].unfinished_predecessors == 0 && next < submitted)
          released.push_back(next);
      }
    }
    if (now_ >= next_submission - rounding && jobs_[submitted++].unfinished_predecessors == 0) {
      released.push_back(submitted - 1);
    }
    running = std::move(continuing);
    running.insert(running.end(), released.begin(), released.end());
  }
  jobs_.clear();
  tracker_ = {};
}

}  // namespace tilesolve::detail
