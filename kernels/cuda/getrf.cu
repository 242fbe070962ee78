#include <cooperative_groups/reduce.h>

#include "kernels/column.hpp"
#include "kernels/cuda/mailbox.cuh"
#include "kernels/cuda/visit.cuh"

// LU of a strip in one launch. Each thread keeps one row in its registers. For each column, every
// block posts its best row, and reads the best of all. Rows stay with their threads, which only
// note where the swaps would have put them; the swaps are made at the end, on the whole panel.

namespace tilesolve::detail::gpu {
namespace {

namespace groups = cooperative_groups;

// A candidate for the pivot row. Rows are numbered from the strip's diagonal.
struct Candidate {
  Word size = 0;   // ordered as the numbers are; 0 for no candidate
  Word where = 0;  // its place after the swaps so far, and then its thread

  __device__ int place() const { return static_cast<int>(where >> 32U); }
  __device__ int thread() const { return static_cast<int>(where); }
  __device__ bool beats(const Candidate& other) const {
    return size > other.size || (size == other.size && where < other.where);
  }
};

__device__ Candidate best_in_warp(const Candidate& mine) {
  const auto warp = groups::tiled_partition<warp_size>(groups::this_thread_block());
  bool in_running = true;
  const auto keep_largest = [&](unsigned value) {
    const unsigned largest =
        groups::reduce(warp, in_running ? value : 0, groups::greater<unsigned>());
    in_running = in_running && value == largest;
    return largest;
  };
  const Word high = keep_largest(mine.size >> 32U);
  const Word low = keep_largest(static_cast<unsigned>(mine.size));
  keep_largest(~static_cast<unsigned>(mine.place()));
  return {high << 32U | low,
          __shfl_sync(whole_warp, mine.where, __ffs(warp.ballot(in_running)) - 1)};
}

template <class T, int Width>
class LuStrip {
 public:
  static constexpr int row_words = Width * sizeof(T) / sizeof(Word);
  static constexpr int words_per_post = 2 + row_words;

  struct Shared {
    Candidate candidates[strip_warps];
    Candidate pivots[Width];
    alignas(16) Word best_row[row_words];  // of this block
    alignas(16) Word pivot_row[row_words];
  };

  __device__ LuStrip(const LuPanel& panel, Strip strip, const Mailbox& mailbox, Shared& shared)
      : panel_(panel),
        first_(static_cast<int>(strip.begin)),
        width_(static_cast<int>(strip.width())),
        mailbox_(mailbox),
        shared_(shared) {}

  __device__ void run() {
    active_ = first_ + thread() < panel_.a.rows;
    place_ = thread();
#pragma unroll
    for (int col = 0; col < Width; ++col)
      row_[col] = active_ && col < width_ ? entry(thread(), col) : T(0);
    mailbox_.clear();
#pragma unroll 1
    for (int j = 0; j < width_; ++j) {
      post_best_row(j);
      if (threadIdx.x < warp_size) fetch_pivot_row(j);
      __syncthreads();
      eliminate(j);
    }
    if (panel_.ipiv != nullptr) swap_rows();
  }

 private:
  __device__ static int thread() { return blockIdx.x * strip_threads + threadIdx.x; }
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ T& entry(int row, int col) const {
    return at<T>(panel_.a, first_ + row, first_ + col);
  }
  __device__ static int candidate_at(int j, int block) {
    return j * gridDim.x * words_per_post + 2 * block;
  }
  __device__ static int row_at(int j, int block) {
    return candidate_at(j, gridDim.x) + block * row_words;
  }

  __device__ void post_best_row(int j) {
    const bool is_candidate = active_ && (panel_.ipiv != nullptr || place_ == j);
    const Word size = is_candidate ? __double_as_longlong(pivot_size(row_[0])) + 1 : 0;
    const Candidate of_warp = best_in_warp({size, Word(place_) << 32U | thread()});
    if (lane() == 0) shared_.candidates[threadIdx.x / warp_size] = of_warp;
    __syncthreads();
    const Candidate best = best_in_warp(shared_.candidates[lane() % strip_warps]);
    if (best.thread() / warp_size != thread() / warp_size) return;
    if (lane() < 2)
      mailbox_.post(candidate_at(j, blockIdx.x) + lane(), lane() == 0 ? best.size : best.where);
    if (best.thread() == thread()) {
#pragma unroll
      for (int col = 0; col < Width; ++col) reinterpret_cast<T*>(shared_.best_row)[col] = row_[col];
    }
    __syncwarp();
    if (lane() < row_words) mailbox_.post(row_at(j, blockIdx.x) + lane(), shared_.best_row[lane()]);
  }

  __device__ void fetch_pivot_row(int j) {
    Candidate best;
    for (int block = lane(); block < gridDim.x; block += warp_size) {
      Word words[2];
      mailbox_.await(candidate_at(j, block), 1, 2, words);
      if (const Candidate candidate{words[0], words[1]}; candidate.beats(best)) best = candidate;
    }
    best = best_in_warp(best);
    if (lane() < row_words)
      shared_.pivot_row[lane()] = mailbox_.await(row_at(j, best.thread() / strip_threads) + lane());
    if (lane() == 0) shared_.pivots[j] = best;
  }

  // The row's entries move up by one as they are updated, so that column j is always row_[0].
  __device__ void eliminate(int j) {
    const T* u = reinterpret_cast<const T*>(shared_.pivot_row);
    const Candidate pivot = shared_.pivots[j];
    if (blockIdx.x == 0 && j + threadIdx.x < width_)
      entry(pivot.thread(), j + threadIdx.x) = u[threadIdx.x];
    if (place_ == j) place_ = pivot.place();
    if (thread() == pivot.thread()) active_ = false;
    if (!active_) return;
    const T l = u[0] == T(0) ? row_[0] : row_[0] / u[0];
    entry(thread(), j) = l;
#pragma unroll
    for (int col = 1; col < Width; ++col) row_[col - 1] = row_[col] - l * u[col];
  }

  // The thread whose row the swaps bring to `place`.
  __device__ int source_of(int place) const {
    for (int j = width_ - 1; j >= 0; --j) {
      const int other = shared_.pivots[j].place();
      place = place == j ? other : place == other ? j : place;
    }
    return place;
  }

  // A warp takes a column at a time, and each lane the two places of one swap.
  __device__ void swap_rows() const {
    const int j = min(lane(), width_ - 1);
    const Candidate pivot = shared_.pivots[j];
    const int source = source_of(pivot.place());
    if (thread() < width_) panel_.ipiv[first_ + j] = panel_.a.first_row + first_ + pivot.place();
    groups::this_grid().sync();
    for (int col = thread() / warp_size; col < panel_.a.cols; col += gridDim.x * strip_warps) {
      const T rising = entry(pivot.thread(), col - first_);
      const T sinking = entry(source, col - first_);
      __syncwarp();
      entry(j, col - first_) = rising;
      entry(pivot.place(), col - first_) = sinking;
    }
  }

  const LuPanel& panel_;
  int first_;
  int width_;
  const Mailbox& mailbox_;
  Shared& shared_;
  T row_[Width];
  int place_;
  bool active_;
};

template <class T, int Width>
__global__ __launch_bounds__(strip_threads,
                             1) void getrf_kernel(const __grid_constant__ LuPanel panel,
                                                  Strip strip,
                                                  const __grid_constant__ Mailbox mailbox) {
  using Shared = typename LuStrip<T, Width>::Shared;
  __shared__ alignas(Shared) std::byte shared[sizeof(Shared)];
  LuStrip<T, Width>(panel, strip, mailbox, reinterpret_cast<Shared&>(shared)).run();
}

struct AdoptPivot {
  const Index* theirs;
  LuPanel panel;
  __device__ void operator()(Index i, Index /*j*/) const {
    panel.ipiv[i] = panel.a.first_row + theirs[i] - 1;
  }
};

}  // namespace

bool has_threads_for(const Stream& stream, const View& panel) {
  return blocks_for_strip(panel, {0, 1}) <= stream.multiprocessors();
}

void getrf_strip(Stream& stream, const LuPanel& panel, Strip strip) {
  const int blocks = blocks_for_strip(panel.a, strip);
  with_device_type(panel.a.precision(), [&]<class T>() {
    constexpr int width = lu_strip_width(sizeof(T));
    const Mailbox mailbox(stream, width * blocks * LuStrip<T, width>::words_per_post);
    launch_cooperative(getrf_kernel<T, width>, stream, blocks, panel, strip, mailbox);
  });
}

void adopt_pivots(Stream& stream, const Index* theirs, const LuPanel& panel) {
  for_each_entry(stream, Part::Full, panel.a.block(0, 0, panel.a.square().rows, 1),
                 AdoptPivot{theirs, panel});
}

}  // namespace tilesolve::detail::gpu
