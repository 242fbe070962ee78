#include "tiles/executors/starpu/runtime.hpp"

#include <starpu.h>
#include <starpu_mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "tiles/executors/host_system.hpp"
#include "tiles/executors/starpu/calibration.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): StarPU takes these settings from nowhere else
void set_unless_given(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), 0);
}

// StarPU keeps measurements of the host in a folder, and aborts if it cannot write them.
void require_writable_home() {
  for (const auto& [variable, within] :
       {std::pair{"STARPU_PERF_MODEL_DIR", ""}, std::pair{"XDG_CACHE_HOME", "/.starpu"},
        std::pair{"STARPU_HOME", "/.starpu"}, std::pair{"HOME", "/.starpu"}}) {
    const char* home = std::getenv(variable);
    if (home == nullptr) continue;
    const std::string folder = std::string(home) + within;
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    if (access(folder.c_str(), W_OK) == 0) return;
    throw DeviceError("StarPU cannot write to " + folder +
                      "; set STARPU_PERF_MODEL_DIR to a folder for its measurements");
  }
}
// NOLINTEND(concurrency-mt-unsafe)

void set_defaults() {
  // The launcher places the ranks. StarPU would put the threads of all of them on the first cores.
  set_unless_given("STARPU_WORKERS_NOBIND", "1");
  set_unless_given("STARPU_MPI_NOBIND", "1");
  set_unless_given("STARPU_SILENT", "1");
  // StarPU files its measurements under this name, and takes them anew if the number of GPUs has
  // changed. So a process that sees another number must not replace them just before we start.
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  set_unless_given("STARPU_HOSTNAME",
                   std::string(host.data()) + "-gpus" + std::to_string(visible_gpu_count()));
}

// A host's first rank measures it, and the others then find that done. With GPUs they start one by
// one, since a rank with other cores measures anew, and no rank may be left to do so in its own
// process.
int turns_to_start(const Ranks& ranks) {
  const int own = visible_gpu_count() > 0 ? ranks.host_share().ranks : 2;
  std::vector<int> of_all_ranks(ranks.size());
  ranks.gather<int>({&own, 1}, of_all_ranks);
  return std::ranges::max(of_all_ranks);
}

// StarPU's thread for MPI spins, so it gets a core to itself where there are enough.
int cpu_workers_for(const Ranks& ranks) {
  const int cores = ranks.host_share().cores;
  const int spare = ranks.size() > 1 && cores > 2 ? 1 : 0;
  return std::min(cores - spare, STARPU_MAXCPUS);
}

// An idle worker would otherwise take the core from the thread that fetches its next tile.
unsigned when_idle(void* /*unused*/) {
  sleep_briefly();
  return 1;
}

}  // namespace

Runtime::Runtime(Ranks& ranks, const std::vector<int>& gpus) : ranks_(ranks) {
  try {
    ranks.together([&] {
      if (starpu_is_initialized() != 0)
        throw InvalidArgument("the program has started StarPU itself, and tilesolve needs its own");
      require_room_for_threads();
      require_writable_home();
    });
    set_defaults();
    const int turns = turns_to_start(ranks);
    for (int turn = 0; turn < turns; ++turn) {
      ranks.together([&] {
        if (turn != std::min(ranks.host_share().local_rank, turns - 1)) return;
        calibrate_apart();
        gpu_ = take_gpu(gpus, ranks.host_share());
        on_own_gpu(gpu_.get(), [&] { start_workers(); });
      });
    }
    if (starpu_mpi_init_comm(nullptr, nullptr, 0, ranks.for_tiles()) != 0)
      throw DeviceError("StarPU-MPI does not start");
  } catch (...) {
    stop_workers();
    throw;
  }
  starpu_pause();
}

Runtime::~Runtime() {
  ranks_.leave();  // starpu_mpi_shutdown() would wait for ever for a rank that is still at work
  starpu_resume();
  starpu_mpi_shutdown();
  stop_workers();
}

void Runtime::start_workers() {
  starpu_conf settings{};
  starpu_conf_init(&settings);
  settings.precedence_over_environment_variables = 1;
  settings.will_use_mpi = 1;
  settings.catch_signals = 0;
  settings.bus_calibrate = 0;
  settings.nopencl = 0;
  settings.ncuda = gpu_ ? 1 : 0;
  if (gpu_) {
    set_unless_given("STARPU_LIMIT_CUDA_MEM", std::to_string(gpu_->budget() >> 20U));
    set_unless_given("STARPU_MPI_GPUDIRECT", "0");
    settings.ncpus = 0;
    settings.use_explicit_workers_cuda_gpuid = 1;
    settings.workers_cuda_gpuid[0] = gpu_->id();
  } else {
    // The checks on memory leave room for this many threads, and OpenBLAS hangs without it.
    settings.ncpus = std::min(settings.ncpus < 1 ? cpu_workers_for(ranks_) : settings.ncpus,
                              host_thread_count());
  }
  if (const int status = starpu_init(&settings); status != 0)
    throw DeviceError("StarPU does not start: " + std::generic_category().message(-status));
  has_workers_ = true;
  memory_watch_.emplace(ranks_, gpu_.get());
  idle_hook_ = starpu_idle_hook_register(when_idle, nullptr);
  if (gpu_ && starpu_worker_get_count() != 1)
    throw InvalidArgument("a rank with a GPU takes one worker; unset STARPU_NWORKER_PER_CUDA");
}

void Runtime::stop_workers() noexcept {
  memory_watch_.reset();
  if (gpu_) gpu_->leave_stream();
  if (idle_hook_ >= 0) starpu_idle_hook_deregister(idle_hook_);
  if (has_workers_) on_own_gpu(gpu_.get(), starpu_shutdown);
}

std::string Runtime::description() const {
  if (gpu_) return gpu_->name();
  const unsigned workers = starpu_cpu_worker_get_count();
  return std::to_string(workers) + (workers == 1 ? " CPU worker" : " CPU workers");
}

std::optional<std::size_t> Runtime::gpu_bytes() const {
  if (!gpu_) return std::nullopt;
  return starpu_memory_get_total(starpu_worker_get_memory_node(0));
}

Runtime::Awake::Awake() { starpu_resume(); }
Runtime::Awake::~Awake() { starpu_pause(); }

}  // namespace tilesolve::detail::starpu
