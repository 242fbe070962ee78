#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <mutex>

#include "kernels/host/dispatch.hpp"
#include "tiles/core/byte_count.hpp"
#include "tiles/executors/host_system.hpp"
#include "tiles/executors/module_entry.hpp"
#include "tiles/executors/starpu/runtime.hpp"
#include "tiles/executors/starpu/submission.hpp"
#include "tiles/executors/thresholds.hpp"
#include "tiles/executors/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {
namespace {

template <class... Values>
void add_values(Signature& signature, Values... values) {
  signature.add({static_cast<Index>(values)...});
}

Signature signature_of(std::span<const Task> tasks) {
  Signature signature;
  std::map<const TiledMatrix*, std::size_t> numbers;
  for (const Task& task : tasks) {
    const Operation& o = task.operation;
    add_values(signature, o.kernel, o.part, o.side, o.diag, o.symmetry, o.reduction, o.pattern.kind,
               o.direction);
    for (const double scalar :
         {o.alpha.real(), o.alpha.imag(), o.beta.real(), o.beta.imag(), o.pattern.shift}) {
      signature.add({std::bit_cast<Index>(scalar)});
    }
    for (const Operand& operand : task.operands()) {
      const Block& block = operand.block;
      const std::size_t number = numbers.try_emplace(block.matrix, numbers.size()).first->second;
      add_values(signature.add(*block.matrix), number, block.stored_rows.begin,
                 block.stored_cols.begin, block.transposed, block.conjugated);
      if (!block.empty()) signature.add({block.matrix->homes[0].space});
    }
  }
  return signature;
}

class StarpuCluster final : public Cluster {
 public:
  StarpuCluster(MPI_Comm users, const std::vector<int>& gpus) : gpus_(gpus) {
    ranks_.emplace(users);
    runtime_.emplace(*ranks_, gpus);
    rank_ = ranks_->rank();
    size_ = ranks_->size();
    has_gpus_ = holds_on_all(runtime_->gpu() != nullptr);
  }

  /// For when MPI ends before the last context does.
  void close() {
    runtime_.reset();
    ranks_.reset();
  }

  [[nodiscard]] bool serves(MPI_Comm users, const std::vector<int>& gpus) const {
    return ranks().are_those_of(users) && gpus == gpus_;
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool has_gpus() const override { return has_gpus_; }
  [[nodiscard]] std::string description() const override { return runtime_->description(); }

  [[nodiscard]] std::size_t free_bytes() const override {
    return free_host_bytes(ranks().host_share().ranks);
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    if (const GpuWorker* gpu = runtime_->gpu()) return gpu->allocate_pinned(bytes);
    return {allocate_host(bytes), std::free};
  }

  void together(const std::function<void()>& work, Signature signature) override {
    ranks().together(work, signature);
  }

  void broadcast(std::span<std::byte> bytes, int root) override { ranks().broadcast(bytes, root); }

  bool gains_from_residues(const Layout& matrix, bool ends_with_trtri) override {
    if (!has_gpus_ || !links_can_carry_residues(Links::Slow, matrix, size_)) return false;
    bool gains = false;
    together([&] { gains = runtime_->gpu()->gains_from_residues(matrix, ends_with_trtri); },
             Signature().add(matrix));
    return holds_on_all(gains);
  }

  bool has_room_for(std::span<const Task> tasks, Grid grid) override {
    try {
      together([&] { require_room(bytes_of_a_step(tasks, grid), tasks); }, {});
      return true;
    } catch (const OutOfMemory&) {
      return false;
    }
  }

  std::vector<FlowCost> run(std::span<const Task> tasks, Grid grid,
                            std::atomic<double>& flops) override {
    const StepBytes step = bytes_of_a_step(tasks, grid);
    // With less room for the last step's copies, the next panel would have to wait for its end.
    FlowState state{Throttle(step.copies), flops, runtime_ ? runtime_->gpu() : nullptr};
    std::optional<Submission> submission;
    together(
        [&] {
          require_room(step, tasks);
          submission.emplace(tasks, grid, *ranks_, state);
        },
        signature_of(tasks));

    FlowCost cost;
    std::vector<Report> own;
    std::vector<Report> of_all_ranks;
    std::vector<FlowCost> costs;
    together(
        [&] {
          const host::SerialBlas serial_blas;
          const Runtime::Awake awake;
          on_own_gpu(runtime_->gpu(), [&] { cost = submission->run(); });
          if (state.failure) std::rethrow_exception(state.failure);
          own = submission->own_reports();
          of_all_ranks.resize(own.size() * size_);
          costs.resize(size_);
        },
        {});
    ranks_->gather<FlowCost>({&cost, 1}, costs);
    if (!own.empty()) ranks_->gather<Report>(own, of_all_ranks);
    for (std::size_t i = 0; i < of_all_ranks.size(); ++i)
      submission->reports()[i % own.size()]->merge(of_all_ranks[i]);
    return costs;
  }

 private:
  [[nodiscard]] Ranks& ranks() const {
    if (!ranks_) throw InvalidArgument("MPI has been finalized");
    return *ranks_;
  }

  [[nodiscard]] bool holds_on_all(bool holds_here) const {
    const int own = holds_here ? 1 : 0;
    std::vector<int> of_all_ranks(size_);
    ranks().gather<int>({&own, 1}, of_all_ranks);
    return std::ranges::count(of_all_ranks, 1) == size_;
  }

  // Memory that runs out later ends the job.
  void require_room(StepBytes step, std::span<const Task> tasks) const {
    const std::size_t copy_bytes = 2 * step.copies + step.panel;
    require_room_for_threads();
    if (const std::size_t room = free_bytes(); copy_bytes > room) {
      throw OutOfMemory("copies of other ranks' tiles need " + describe_bytes(copy_bytes) +
                        " of memory, and this rank has " + describe_bytes(room) + " free");
    }
    const auto gpu_bytes = runtime_->gpu_bytes();
    if (!gpu_bytes) return;
    for (const Task& task : tasks) {
      const std::size_t needed = step.panel + tuning::starpu_tasks_under_way * max_operands *
                                                  task.last().block.matrix->tile_bytes();
      if (needed <= *gpu_bytes) continue;
      throw OutOfMemory("tiles of this size need " + describe_bytes(needed) +
                        " on the GPU, and this rank has " + describe_bytes(*gpu_bytes));
    }
  }

  std::vector<int> gpus_;
  mutable std::optional<Ranks> ranks_;
  std::optional<Runtime> runtime_;
  int rank_ = 0;
  int size_ = 1;
  bool has_gpus_ = false;
};

// A process has one StarPU, which its contexts share. Never destroyed, since MPI may end at exit.
auto& current_cluster = *new std::weak_ptr<StarpuCluster>;

// MPI_Finalize begins by deleting this attribute, while MPI still works.
void close_before_mpi_ends() {
  const auto close = [](MPI_Comm, int, void*, void*) {
    if (const auto cluster = current_cluster.lock()) cluster->close();
    return MPI_SUCCESS;
  };
  int key = 0;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close, &key, nullptr));
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
}

bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void require_mpi() {
  if (mpi_has_ended()) throw InvalidArgument("MPI has been finalized");
  int started = 0;
  int threading = MPI_THREAD_SINGLE;
  MPI_Initialized(&started);
  if (started == 0) {
    // StarPU's thread for MPI polls without a pause, and would take half of a worker's core.
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);  // NOLINT(concurrency-mt-unsafe)
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading));
    std::atexit([] {
      if (!mpi_has_ended()) MPI_Finalize();
    });
  }
  MPI_Query_thread(&threading);
  if (threading < MPI_THREAD_MULTIPLE) {
    throw InvalidArgument(
        "StarPU calls MPI from a thread of its own: start MPI with MPI_Init_thread, and "
        "MPI_THREAD_MULTIPLE");
  }
  static std::once_flag once;
  std::call_once(once, close_before_mpi_ends);
}

std::shared_ptr<Cluster> join(std::optional<int> communicator, const std::vector<int>& gpus) {
  require_mpi();
  MPI_Comm users = communicator ? MPI_Comm_f2c(*communicator) : MPI_COMM_WORLD;
  if (users == MPI_COMM_NULL) throw InvalidArgument("the communicator is null");
  auto cluster = current_cluster.lock();
  if (!cluster) {
    current_cluster = cluster = std::make_shared<StarpuCluster>(users, gpus);
  } else if (!cluster->serves(users, gpus)) {
    throw InvalidArgument(
        "a process has one StarPU, so contexts that exist together need the same ranks and GPUs");
  }
  return cluster;
}

}  // namespace
}  // namespace tilesolve::detail::starpu

const void* tilesolve_module() {
  static constexpr tilesolve::detail::StarpuModule module{tilesolve::detail::starpu::join};
  return &module;
}
