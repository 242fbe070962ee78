#include "tiles/executors/starpu/memory_watch.hpp"

#include <starpu.h>

#include <atomic>
#include <chrono>
#include <cstdio>

#include "tiles/executors/tuning.hpp"

namespace tilesolve::detail::starpu {
namespace {

using Clock = std::chrono::steady_clock;
constexpr Clock::time_point not_failing = Clock::time_point::max();
// As the commands exit when memory is short.
constexpr int exit_status = 4;

// StarPU passes its allocator no argument of ours.
struct {
  const Ranks* ranks = nullptr;
  const GpuWorker* gpu = nullptr;
  starpu_ssize_t (*allocate)(void* interface, unsigned node) = nullptr;
  std::atomic<Clock::time_point> failing_since = not_failing;
} watched;

void end_job(const starpu_matrix_interface& tile, unsigned node) {
  std::fprintf(stderr,
               "tilesolve: rank %d ran out of %s memory in the middle of a call, with no room for "
               "%zu more bytes, so the job ends\n",
               watched.ranks->rank(), starpu_node_get_kind(node) == STARPU_CPU_RAM ? "host" : "GPU",
               std::size_t{tile.nx} * tile.ny * tile.elemsize);
  MPI_Abort(watched.ranks->for_tiles(), exit_status);
}

starpu_ssize_t allocate_watched(void* interface, unsigned node) {
  starpu_ssize_t bytes = 0;
  on_own_gpu(watched.gpu, [&] { bytes = watched.allocate(interface, node); });
  Clock::time_point since = not_failing;
  if (bytes >= 0) {
    MemoryWatch::note_progress();
  } else if (!watched.failing_since.compare_exchange_strong(since, Clock::now()) &&
             Clock::now() - since > tuning::longest_wait_for_memory) {
    MemoryWatch::note_progress();  // so that no other thread repeats the message
    end_job(*static_cast<const starpu_matrix_interface*>(interface), node);
  }
  return bytes;
}

}  // namespace

MemoryWatch::MemoryWatch(const Ranks& ranks, const GpuWorker* gpu) {
  watched.ranks = &ranks;
  watched.gpu = gpu;
  watched.allocate = starpu_interface_matrix_ops.allocate_data_on_node;
  starpu_interface_matrix_ops.allocate_data_on_node = allocate_watched;
}

MemoryWatch::~MemoryWatch() {
  starpu_interface_matrix_ops.allocate_data_on_node = watched.allocate;
}

void MemoryWatch::note_progress() { watched.failing_since = not_failing; }

}  // namespace tilesolve::detail::starpu
