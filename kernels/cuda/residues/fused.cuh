#pragma once

#include <cooperative_groups.h>

#include <utility>

#include "kernels/cuda/residues/finish.cuh"
#include "kernels/cuda/residues/tile_order.hpp"

// The product on Hopper. A cluster of two thread blocks takes a square tile of C, and each block a
// piece of it, through all the planes. A block's warps have three roles:
//
//   one loads      its own rows of A, and half of B's for both blocks, into a ring of stages;
//   eight sum      on the tensor cores, and reduce and park each plane;
//   three finish   the piece before, meanwhile. The eight join them if they are done first.
//
// A block retires after a few pieces, to let urgent kernels in. So that the tensor cores need not
// wait for its last piece to be finished, it leaves that in its slot of the workspace, for the next
// block that takes the slot. A second kernel finishes what is left at the end.

namespace tilesolve::detail::residues::device::fused {

inline constexpr int cluster_blocks = piece_cols / piece_rows;
inline constexpr int stages = 4;  // as many as shared memory holds
inline constexpr int summing_warps = 8;
inline constexpr int finishing_warps = 3;  // a thirteenth warp would leave too few registers
inline constexpr int working_threads = 32 * (summing_warps + finishing_warps);
inline constexpr int block_threads = working_threads + 32;

/// What a slot holds. It has two halves: one to finish while the other fills.
struct Parked {
  static constexpr int taken = -1;  ///< a block is using the slot

  int code;  ///< 0 at first

  __device__ bool exists() const { return code >= 2; }
  __device__ int piece() const { return code / 2 - 1; }
  __device__ int half() const { return code % 2; }
  __device__ Parked then(int piece) const { return {2 * (piece + 1) + 1 - half()}; }
};

struct Job {
  CUtensorMap a_map;
  CUtensorMap b_map;
  Format format;
  Records a;
  Records b;
  TileOrder order;
  int wave;   ///< the clusters that run at once
  int turns;  ///< the tiles that a cluster takes
  int slots;
  /// Counts the planes that the foremost block has started, round and round. A new block starts
  /// there, since blocks share their factors in the L2 cache only while they keep in step.
  int* lead;
  int* slot_codes;
  std::byte* parking;
  SumReductions reductions;

  __device__ ParkedPiece residues_of(int slot, Parked parked) const {
    const int planes = format.planes();
    return {parking + (2 * slot + parked.half()) * ParkedPiece::bytes(planes), planes};
  }

  __device__ int2 corner_of(int piece) const {
    const TileOrder::Tile tile = order.at(piece / cluster_blocks);
    return {tile.row * piece_cols + piece % cluster_blocks * piece_rows, tile.col * piece_cols};
  }

  /// The first line of a plane, and the one past the last, in which a triangle has entries for the
  /// piece's tile.
  __device__ int2 lines_of(int piece) const {
    constexpr int tile_lines = piece_cols / line_bytes;
    const TileOrder::Tile tile = order.in_rectangle(piece / cluster_blocks);
    const auto [fill, index] =
        a.fill != Fill::Full ? std::pair(a.fill, tile.row) : std::pair(b.fill, tile.col);
    const int lines = format.plane_bytes() / line_bytes;
    return {fill == Fill::Upper ? index * tile_lines : 0,
            fill == Fill::Lower ? min(lines, (index + 1) * tile_lines) : lines};
  }

  template <int threads>
  __device__ void load_frame(Frame& frame, Parked parked, int thread) const {
    const int2 corner = corner_of(parked.piece());
    frame.load<threads>(a, b, corner.x, corner.y, thread);
  }
};

struct Stage {
  std::byte a[piece_rows][line_bytes];
  std::byte b[piece_cols][line_bytes];
};

struct Shared {
  Stage ring[stages];
  hopper::Barrier full[stages];
  hopper::Barrier empty[stages];
  hopper::Barrier has_slot;
  Frame frames[2];     // by half
  int next_strips[2];  // likewise
  int lead;
  int slot;
  Parked inherited;
};

/// A block's pieces. Those of one wave are neighbours in the order.
struct Share {
  int first;
  int step;
  int count;
  int lead;  ///< when the block started

  __device__ int piece(int turn) const { return first + turn * step; }
};

/// Tells the compiler that a warp's lanes agree, so that it can use the uniform registers.
__device__ inline int uniform(int value) { return __shfl_sync(~0U, value, 0); }

/// For one thread.
__device__ inline void load_pieces(const Job& job, Shared& shared, const Share& share) {
  const Format& format = job.format;
  const int b_row = blockIdx.x % cluster_blocks * piece_rows;
  unsigned loaded = 0;
  for (int turn = 0; turn < share.count; ++turn) {
    const int2 corner = job.corner_of(share.piece(turn));
    const int2 lines = job.lines_of(share.piece(turn));
    for (int i = 0, plane = share.lead % format.planes(); i < format.planes(); ++i) {
      const int a = format.plane_offset(job.a.stored_plane(format, plane));
      const int b = format.plane_offset(job.b.stored_plane(format, plane));
      if (++plane == format.planes()) plane = 0;
      for (int line = lines.x; line < lines.y; ++line, ++loaded) {
        const int inner = line * line_bytes;
        Stage& stage = shared.ring[loaded % stages];
        hopper::Barrier& full = shared.full[loaded % stages];
        shared.empty[loaded % stages].wait((loaded / stages + 1) % 2);
        full.arrive_expecting(sizeof(Stage));
        hopper::copy_box(stage.a, job.a_map, a + inner, corner.x, full);
        hopper::multicast_box<cluster_blocks>(stage.b[b_row], job.b_map, b + inner,
                                              corner.y + b_row, full);
      }
      if (b_row == 0) atomicMax(job.lead, share.lead + turn * format.planes() + i + 1);
    }
  }
}

/// For two warpgroups. Each waits for its own products, while the other keeps the cores busy.
/// A plane takes `steps` stages, and the block has emptied `used_before` so far.
__device__ inline void sum_piece(const Job& job, Shared& shared, int lead, int steps,
                                 int used_before, ParkedPiece parked) {
  const int planes = job.format.planes();
  const int lane = threadIdx.x % 32;
  const unsigned a = hopper::operand_at(shared.ring[0].a[uniform(threadIdx.x / 128 * 64)]);
  const unsigned b = hopper::operand_at(shared.ring[0].b);
  hopper::Accumulators sums = {};
  unsigned used = uniform(used_before);
  for (int i = 0, plane = uniform(lead % planes); i < planes; ++i) {
    for (int step = 0; step < steps; ++step, ++used) {
      const unsigned stage = used % stages * (sizeof(Stage) / 16);
      shared.full[used % stages].wait(used / stages % 2);
      hopper::open_batch();
#pragma unroll
      for (int inner = 0; inner < line_bytes; inner += 32) {
        hopper::multiply(sums, a + stage + inner / 16, b + stage + inner / 16,
                         inner > 0 || step > 0);
      }
      hopper::wait_for_batch(sums);
      if (lane < cluster_blocks) shared.empty[used % stages].arrive_in(lane);
    }
    parked.park(plane, sums, job.reductions[plane], threadIdx.x);
    if (++plane == planes) plane = 0;
  }
}

/// For any warp. It takes strips while there are any, and fetches each during the one before.
template <class K>
__device__ void finish_piece(const Update<K>& update, const Frame& frame, ParkedPiece parked,
                             int& next_strip) {
  const auto take = [&] { return uniform(threadIdx.x % 32 == 0 ? atomicAdd(&next_strip, 1) : 0); };
  for (int strip = take(); strip < piece_strips;) {
    const int next = take();
    if (next < piece_strips) StripRow<K>(update, frame, parked, next).prefetch();
    StripRow<K>(update, frame, parked, strip).finish();
    strip = next;
  }
}

/// No more blocks run at once than there are slots, so one is free: nearly always the first tried.
/// The loading thread does this: a warp that has such a loop loses its uniform registers.
__device__ inline void take_slot(const Job& job, Shared& shared) {
  int slot = (gridDim.x == job.slots ? blockIdx.x : hopper::multiprocessor()) % job.slots;
  int code;
  while ((code = atomicExch(&job.slot_codes[slot], Parked::taken)) == Parked::taken) {
    slot = (slot + 1) % job.slots;
  }
  __threadfence();
  shared.slot = slot;
  shared.inherited = {code};
  shared.has_slot.arrive_expecting(0);
}

template <class K>
__device__ void work(const Job& job, const Update<K>& update, Shared& shared, const Share& share) {
  const bool sums = uniform(threadIdx.x / 32) < summing_warps;
  const auto prepare = [&](Parked parked) {
    if (sums || !parked.exists()) return;
    const int thread = threadIdx.x - 32 * summing_warps;
    job.load_frame<32 * finishing_warps>(shared.frames[parked.half()], parked, thread);
    if (thread == 0) shared.next_strips[parked.half()] = 0;
  };
  shared.has_slot.wait(0);
  Parked last = {uniform(shared.inherited.code)};
  prepare(last);
  hopper::meet<working_threads>();

  for (int turn = 0, used = 0; turn < share.count; ++turn) {
    const Parked current = last.then(share.piece(turn));
    const int2 lines = job.lines_of(share.piece(turn));
    const int steps = lines.y - lines.x;
    if (sums)
      sum_piece(job, shared, share.lead, steps, used, job.residues_of(shared.slot, current));
    used += steps * job.format.planes();
    if (turn + 1 < share.count) prepare(current);
    if (last.exists()) {
      finish_piece(update, shared.frames[last.half()], job.residues_of(shared.slot, last),
                   shared.next_strips[last.half()]);
    }
    hopper::meet<working_threads>();
    last = current;
  }
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(&job.slot_codes[shared.slot], last.code);
  }
}

template <class K>
__global__ void __cluster_dims__(cluster_blocks) __launch_bounds__(block_threads, 1)
    product_kernel(const __grid_constant__ Job job, const __grid_constant__ Update<K> update) {
  extern __shared__ __align__(1024) std::byte memory[];  // as the swizzle needs
  Shared& shared = *reinterpret_cast<Shared*>(memory);
  if (threadIdx.x == 0) {
    for (int stage = 0; stage < stages; ++stage) {
      shared.full[stage].initialize(1);
      shared.empty[stage].initialize(cluster_blocks * summing_warps);
    }
    shared.has_slot.initialize(1);
    shared.lead = __ldcg(job.lead);
  }
  hopper::meet_cluster();

  const int step = cluster_blocks * job.wave;
  const int first = blockIdx.x / step * step * job.turns + blockIdx.x % step;
  const int pieces = cluster_blocks * job.order.count();
  const int* lead = cooperative_groups::cluster_group::map_shared_rank(&shared.lead, 0);
  const Share share{first, step, min(job.turns, (pieces - first + step - 1) / step),
                    uniform(*lead)};
  if (uniform(threadIdx.x) < working_threads) {
    work(job, update, shared, share);
  } else if (threadIdx.x == working_threads) {
    take_slot(job, shared);
    load_pieces(job, shared, share);
  }
  __syncwarp();
  hopper::meet_cluster();  // the other block may still arrive at our barriers
}

inline constexpr int last_warps = 4;
inline constexpr int last_blocks_per_piece = 8;

template <class K>
__global__ void __launch_bounds__(32 * last_warps)
    last_pieces_kernel(const __grid_constant__ Job job, const __grid_constant__ Update<K> update) {
  const int slot = blockIdx.y;
  const Parked parked{job.slot_codes[slot]};
  if (!parked.exists()) return;
  __shared__ Frame frame;
  job.load_frame<32 * last_warps>(frame, parked, threadIdx.x);
  __syncthreads();
  for (int strip = blockIdx.x * last_warps + threadIdx.x / 32; strip < piece_strips;
       strip += last_blocks_per_piece * last_warps) {
    StripRow<K>(update, frame, job.residues_of(slot, parked), strip).finish();
  }
}

}  // namespace tilesolve::detail::residues::device::fused
