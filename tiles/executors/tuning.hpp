#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <limits>

#include "tilesolve/types.hpp"

// The executors' tuning constants.

namespace tilesolve::detail::tuning {

// The host.

/// The CPU executor runs its jobs once it has this many, which bounds their memory.
inline constexpr std::size_t most_queued_jobs = 65536;
/// It starts a thread for each so many flops: half a millisecond, or ten times the cost of a start.
inline constexpr double work_per_thread = 2e7;
/// A job that is bound by memory writes a byte in the time of this many flops.
inline constexpr double flops_per_byte = 8;
/// A batch is dealt out in about this many shares for each thread, in case some are slower.
inline constexpr Index shares_per_thread = 8;
/// The address space that a thread takes: its stack, malloc's arena and OpenBLAS's buffer.
inline constexpr std::size_t bytes_per_thread = std::size_t{208} << 20;
/// One part in this many of the free memory is left to the rest of the program.
inline constexpr std::size_t host_margin_divisor = 32;

// GPUs.

/// For the handles, workspaces and library code that each grid device loads on first use.
inline constexpr std::size_t margin_per_device = std::size_t{1} << 30;
/// Above this, touching new pages on every core repays starting the threads.
inline constexpr std::size_t parallel_pinning_bytes = std::size_t{64} << 20;
/// Progress is told by an event after this many flops: a few milliseconds, so events cost nothing.
inline constexpr double flops_per_event = 1e11;
/// A GPU's work cannot be called back, so a call that may be interrupted submits only this many
/// seconds ahead, beyond the flops that keep the GPU busy until its rate is known.
inline constexpr double interruptible_backlog_seconds = 0.5;
inline constexpr double least_backlog_flops = 20 * flops_per_event;
/// A blocking factorization submits only this many flops for each device beyond pivots that are
/// not yet known. A failure wastes them, and after a success they give the host 5 to 10 ms on an
/// H100 to submit more.
inline constexpr double lead_over_pivots = 5e11;
/// Meanwhile it looks this often, which is short beside one event's work.
inline constexpr std::chrono::microseconds backlog_poll_interval{200};
/// Each stream of a caller's gets handles of its own. This many are kept, which covers a
/// framework's pool of streams, and bounds the memory if a program makes new ones for ever.
inline constexpr std::size_t most_borrowed_streams = 64;

/// From this order on, in tiles at least this large, residues beat native arithmetic.
struct ResidueThreshold {
  Index order;
  Index tile_size;
  /// TRTRI converts the most, and so gains the least. This holds where no LAUUM makes up for it.
  Index tile_size_for_trtri = tile_size;
};
inline constexpr ResidueThreshold never{std::numeric_limits<Index>::max(), 0};
/// Single, double, complex and double complex.
using ResidueThresholds = std::array<ResidueThreshold, 4>;

/// Measured: from here on the factorization gains even without the inverse, which gains more.
inline constexpr ResidueThresholds residues_on_hopper{
    {{8192, 1024}, {16384, 1024, 2048}, {6144, 1024}, {8192, 1024}}};
/// Estimated from the portable route on an H100, whose integer cores gain less over its
/// floating-point ones than an A100's or a B200's do.
inline constexpr ResidueThresholds residues_with_fast_fp64{
    {{32768, 2048}, never, {16384, 1024}, {32768, 2048}}};
/// Estimated from peak rates. These cards' integer cores are hundreds of times as fast as their
/// FP64, but only 8 times as fast as their FP32.
inline constexpr ResidueThresholds residues_with_slow_fp64{
    {never, {2048, 256}, never, {2048, 256}}};

/// From the simulator.
struct LinkThresholds {
  /// From these orders on, so many GPUs beat half as many.
  std::array<Index, 3> orders_for_2_4_and_8;
  /// Records are larger than tiles, and take less time to multiply. They gain once the order is
  /// this many times the number of GPUs.
  Index rows_a_gpu_for_residues;
};
inline constexpr LinkThresholds with_fast_links{{8192, 12288, 16384}, 5120};
inline constexpr LinkThresholds with_slow_links{{24576, 49152, 65536}, 40960};
/// On a grid each call is one tile, and a smaller one's product by residues cannot fill a GPU.
inline constexpr Index least_grid_tile_for_residues = 2048;

/// From these orders on, the mixed solve beats the plain one. The first are measured on Hopper, and
/// the second estimated from peak rates.
inline constexpr std::array<Index, 4> refinement_with_fast_fp64{40960, 26624, never.order, 24576};
inline constexpr std::array<Index, 4> refinement_with_slow_fp64{16384, 8192, never.order, 8192};
/// Refinement costs each right-hand side a dozen solves, which only a large factorization repays.
inline constexpr Index least_rows_for_refined_side = 512;

// Clusters.

/// StarPU is given at most this many tasks at a time, since it finds room for a remote tile as soon
/// as a task asks for it. Submission goes on in bursts, once a quarter of them have finished.
inline constexpr Index most_starpu_tasks = 1024;
inline constexpr Index resume_starpu_tasks = most_starpu_tasks * 3 / 4;
/// Copies on their way to and from a panel's buffer come on top of it, so fewer of them may lag.
constexpr std::size_t lag_beside_panel(std::size_t most_lag) { return most_lag / 4; }
/// A panel's buffer has this many spare rows, or a power of two would put a row in one cache set.
inline constexpr Index panel_padding = 16;
/// A GPU needs room for the operands of this many tasks, which StarPU fetches while one runs.
inline constexpr std::size_t starpu_tasks_under_way = 4;
/// A rank whose allocations have failed for this long, while no task has ended, has run out.
inline constexpr std::chrono::seconds longest_wait_for_memory{5};
/// A rank polls MPI this many times before it sleeps between polls, as the awaited rank may share
/// its core.
inline constexpr int polls_before_sleeping = 100;
/// Such a sleep, or an idle worker's, frees the core and adds little to a tile's journey.
inline constexpr std::chrono::microseconds brief_sleep{50};
/// Once copies of other ranks' tiles took more than this, returning them to the system is worth its
/// time.
inline constexpr std::size_t least_bytes_to_trim = std::size_t{2} << 20;

}  // namespace tilesolve::detail::tuning
