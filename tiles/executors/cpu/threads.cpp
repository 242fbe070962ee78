#include "tiles/executors/cpu/threads.hpp"

#include <omp.h>
#include <sched.h>

#include <exception>
#include <thread>
#include <vector>

namespace tilesolve::detail {
namespace {

// Under OMP_PROC_BIND the calling thread is bound to one place, and new threads would inherit that.
cpu_set_t cores_of_all_places() {
  cpu_set_t cores{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  return cores;
}

}  // namespace

void run_on_threads(int count, const std::function<void(int)>& work) {
  // An OpenMP build of OpenBLAS takes its number of threads from each caller's setting.
  const auto with_serial_blas = [&](int thread) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(1);
    work(thread);
    omp_set_num_threads(usual);
  };
  const cpu_set_t cores = cores_of_all_places();
  std::vector<std::jthread> others;
  try {
    for (int thread = calling_thread + 1; thread < count; ++thread) {
      others.emplace_back([&, thread] {
        if (CPU_COUNT(&cores) > 0) sched_setaffinity(0, sizeof(cores), &cores);
        with_serial_blas(thread);
      });
    }
  } catch (const std::exception&) {
    // Those that have started do the work.
  }
  with_serial_blas(calling_thread);
}

}  // namespace tilesolve::detail
