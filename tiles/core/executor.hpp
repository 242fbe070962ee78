#pragma once

#include <atomic>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "tiles/core/batch_call.hpp"
#include "tiles/core/call.hpp"
#include "tiles/core/interrupt.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/core/token.hpp"
#include "tiles/core/tuning.hpp"

namespace tilesolve::detail {

/// A device's queues. Each runs its jobs in order; on a GPU each is a stream.
namespace queues {
inline constexpr int first_urgent = 0;
inline constexpr int urgent_count = tuning::urgent_queues;
inline constexpr int first_bulk = first_urgent + urgent_count;
inline constexpr int bulk_count = tuning::bulk_queues;
inline constexpr int fetch = first_bulk + bulk_count;
inline constexpr int urgent_fetch = fetch + 1;
inline constexpr int write_back = fetch + 2;
/// Copies by the host's cores, between the user's array and pinned memory.
inline constexpr int stage_in = fetch + 3;
inline constexpr int stage_out = fetch + 4;
inline constexpr int count = fetch + 5;

constexpr bool is_urgent(int queue) { return queue < first_bulk || queue == urgent_fetch; }
std::string name_of(int queue);
}  // namespace queues

/// When a job ran, in seconds on the steady clock, and on which stream or thread.
struct Timing {
  double start = 0;
  double end = 0;
  int worker = 0;
};

/// A task that has been given a device, a queue and memory.
struct Job {
  Call call;
  int device = 0;
  int queue = 0;
  std::vector<Token> reads{};
  std::vector<Token> writes{};
  const char* stage = "";
  /// The first tile of the last operand.
  Index tile_row = 0;
  Index tile_col = 0;
  /// If set, it is filled in by the next wait.
  Timing* timing = nullptr;
  /// Shared by the jobs of a flow that stops at a failed pivot. The executor sets it when one's
  /// potrf has failed, and drops those that come later. Copies have none, so tiles still go home.
  std::atomic<bool>* has_failed = nullptr;

  [[nodiscard]] bool can_stop_flow() const {
    return has_failed != nullptr && call.operation.kernel == Kernel::potrf;
  }
  [[nodiscard]] bool is_dropped() const { return has_failed != nullptr && *has_failed; }
};

/// Like "gemm(3,1)".
std::string label_of(const Job& job);

/// Where a call runs that needs no graph.
struct Launch {
  int device = 0;
  /// A cudaStream_t on that device's GPU. The CPU needs neither this nor a workspace.
  void* stream = nullptr;
  /// The device's memory, aligned to 256 bytes, which is in use until the call has finished.
  /// Without it, the executor keeps memory for the stream, and waits for the stream when that has
  /// to grow.
  /// If it is too small, run() throws OutOfMemory, and the result may be half written.
  std::span<std::byte> workspace{};
};

/// Runs batches, which need no graph. Their arrays must be within the device's reach.
class BatchExecutor {
 public:
  virtual ~BatchExecutor() = default;

  [[nodiscard]] virtual std::size_t workspace_bytes(const BatchCall& call, int device) = 0;
  /// Queues the call on the caller's stream, or on the CPU, runs it at once. It needs a workspace
  /// of that size.
  virtual void run(const BatchCall& call, const Launch& launch) = 0;
  /// Likewise queues a copy of the real parts of A's diagonals, to pinned memory.
  virtual void gather_diagonals(const BatchCall& call, const Launch& launch, double* diagonals) = 0;
  /// Throws InvalidArgument if a graph is capturing the stream, since wait() would then fail.
  virtual void require_waitable(const Launch& /*launch*/) {}
  virtual void wait(const Launch& /*launch*/) {}
};

/// Provides memory, and runs jobs in an order that their tokens allow.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Whether one call on many tiles is better than a call for each.
  [[nodiscard]] virtual bool prefers_large_calls() const = 0;
  /// Whether such a matrix, on so many devices, is factored or inverted faster by residues.
  [[nodiscard]] virtual bool gains_from_residues(const Layout& /*matrix*/, bool /*ends_with_trtri*/,
                                                 int /*devices*/) const {
    return false;
  }
  /// With more devices than this, a matrix of order `n` would take longer.
  [[nodiscard]] virtual int most_useful_devices(Index /*n*/) const {
    return std::numeric_limits<int>::max();
  }
  /// Whether one job can copy between two devices, without the host's memory.
  [[nodiscard]] virtual bool are_peers(Space /*from*/, Space /*to*/) const { return true; }
  /// Whether such a system is solved faster by a factor in low precision and refinement.
  [[nodiscard]] virtual bool gains_from_refinement(Precision /*precision*/, Index /*n*/,
                                                   Index /*nrhs*/) const {
    return true;
  }
  /// What a device's queues keep for themselves once they have updated such a matrix by residues.
  [[nodiscard]] virtual std::size_t residue_workspace_bytes(const Layout& /*matrix*/,
                                                            int /*extra_moduli*/) const {
    return 0;
  }
  /// The same for spaces that share one physical memory.
  [[nodiscard]] virtual int memory_id_of(Space space) const = 0;
  /// What can still be allocated in the space's physical memory, less a margin.
  [[nodiscard]] virtual std::size_t free_bytes(Space space) const = 0;
  /// Where an array of the user's lies.
  [[nodiscard]] virtual Space space_of(const void* array) const = 0;

  virtual std::byte* allocate(Space space, std::size_t bytes) = 0;
  /// No unfinished job may use the memory.
  virtual void release(Space space, std::byte* memory) noexcept = 0;

  /// Queues one call on the caller's stream, or on the CPU, runs it at once. Its operands and
  /// report must be within the device's reach. It is no job: it has no order with jobs, wait() does
  /// not wait for it, and completed_flops() leaves it out.
  virtual void run(const Call& call, const Launch& launch) = 0;

  /// Null if it only simulates.
  virtual BatchExecutor* batches() { return nullptr; }

  virtual void submit(const Job& job) = 0;
  /// The calling thread has submitted the last job of a flow.
  virtual void end_flow() {}
  virtual void wait() = 0;

  /// As the members of Context with these names say. submit() and wait() may throw Interrupted.
  virtual void set_stream(void* /*cuda_stream*/) {}
  virtual void set_interrupt(const Interrupt& /*interrupt*/) {}

  /// Of all the jobs that are known to have finished. Any thread may ask, at any time.
  [[nodiscard]] virtual double completed_flops() { return 0; }
};

}  // namespace tilesolve::detail
