#include <cuda/atomic>

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/core/tiled_matrix.hpp"

// Left-looking Cholesky on squares of 64 x 64, as a data flow within one launch. Thread blocks draw
// squares column by column, and wait on a flag for each square that theirs needs. Those have all
// been drawn earlier, by blocks that are running, so this cannot deadlock.

namespace tilesolve::detail::gpu {
namespace {

constexpr int side = 64;
constexpr int blocks_a_side = side / 8;
constexpr int threads = 32 * side / 16;

using Block = Fragment<double>;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

// The transpose of a square S, negated, as the right factor of a product. Block [k][n] is made of
// S's rows 8 n and on, and its columns 8 k and on. The blocks on a diagonal square's
// diagonal are as substitute() wants them.
struct RightFactor {
  Packed<double> blocks[blocks_a_side][blocks_a_side];
};

struct Workspace {
  RightFactor* diagonal;
  int* finished;  // by square
  int* squares_drawn;
};

// Row `row` of a strip of eight columns, which is four neighbouring pairs.
__device__ Pair<double>* row_of(Packed<double>* strip, int row) {
  return &strip[row / 8].lanes[row % 8 * 4];
}

// Factors the strip's 8 x 8 block at row `top`, and solves one row with it. Every thread factors
// the block for itself, which is quicker than passing the pivots round.
[[maybe_unused]] __device__ void finish_row(Packed<double>* strip, int top, int row, double (&x)[8],
                                            double (&scales)[8]) {
  double l[8][8];
#pragma unroll
  for (int i = 0; i <= 8; ++i) {
    const Pair<double>* pairs = row_of(strip, i < 8 ? top + i : row);
    double* values = i < 8 ? l[i] : x;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      values[2 * q] = pairs[q].first;
      values[2 * q + 1] = pairs[q].second;
    }
  }
#pragma unroll
  for (int j = 0; j < 8; ++j) {
    scales[j] = rsqrt(l[j][j]);
    x[j] *= scales[j];
#pragma unroll
    for (int i = j + 1; i < 8; ++i) {
      l[i][j] *= scales[j];
      x[i] -= x[j] * l[i][j];
#pragma unroll
      for (int k = j + 1; k <= i; ++k) l[i][k] -= l[i][j] * l[k][j];
    }
  }
}

// One square, whose rows are spread over the warps.
template <class T>
class Square {
 public:
  __device__ Square(const Strided<T>& a, const Workspace& workspace, RightFactor& factor, int i,
                    int j)
      : a_(a), workspace_(workspace), factor_(factor), i_(i), j_(j) {}

  __device__ void run(Packed<double>* strip) {
    load(i_, j_, sums_);
    for (int k = 0; k < j_; ++k) subtract_product(k);
    if (i_ == j_) {
#pragma unroll 1
      for (int block = 0; block < blocks_a_side; ++block) factor_strip(block, strip);
      copy(factor_, workspace_.diagonal[j_]);
    } else {
      solve();
    }
    __syncthreads();
    if (threadIdx.x == 0) flag(i_, j_).store(1, cuda::memory_order_release);
    if (i_ == j_) store_diagonal_square();
  }

 private:
  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ Flag flag(int i, int j) const {
    return Flag(workspace_.finished[i * (i + 1) / 2 + j]);
  }

  // Also marks the point from which shared memory is free again.
  __device__ void await(int i, int other_i, int j) const {
    if (threadIdx.x < 2) {
      while (flag(threadIdx.x == 0 ? i : other_i, j).load(cuda::memory_order_acquire) == 0) {
      }
    }
    __syncthreads();
  }

  // From the level-2 cache, since other blocks write these. The upper triangle counts as zeros.
  __device__ void load(int i, int j, Block (&blocks)[blocks_a_side]) const {
    Cursor<T> values(a_, i * side + 16 * warp(), j * side);
#pragma unroll
    for (int block = 0; block < blocks_a_side; ++block) {
      blocks[block] = {};
      values.next([&](int h, int e, const T& entry) {
        if (i > j || 16 * warp() + 8 * h + quad() >= 8 * block + 2 * quad_lane() + e) {
          blocks[block].at[h][e] = __ldcg(&entry);
        }
      });
    }
  }

  __device__ static void copy(const RightFactor& from, RightFactor& to) {
#pragma unroll
    for (int i = 0; i < static_cast<int>(sizeof(RightFactor) / sizeof(double2)); i += threads) {
      reinterpret_cast<double2*>(&to)[i + threadIdx.x] =
          reinterpret_cast<const double2*>(&from)[i + threadIdx.x];
    }
  }

  __device__ void subtract_product(int k) {
    await(i_, j_, k);
    Block left[blocks_a_side];
    Block right[blocks_a_side];
    load(j_, k, right);
    if (i_ != j_) load(i_, k, left);
#pragma unroll
    for (int block = 0; block < blocks_a_side; ++block) {
      if (i_ == j_) left[block] = right[block];
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        factor_.blocks[block][2 * warp() + h].lanes[lane()] = {-right[block].at[h][0],
                                                               -right[block].at[h][1]};
      }
    }
    __syncthreads();
#pragma unroll
    for (int inner = 0; inner < blocks_a_side; ++inner) {
#pragma unroll
      for (int block = 0; block < blocks_a_side; ++block) {
        multiply_add(sums_[block], left[inner], factor_.blocks[inner][block]);
      }
    }
  }

  __device__ void solve() {
    Cursor<T> results(a_, i_ * side + 16 * warp(), j_ * side);
    await(j_, j_, j_);
    copy(workspace_.diagonal[j_], factor_);
    __syncthreads();
#pragma unroll
    for (int own = 0; own < blocks_a_side; ++own) {
      substitute(sums_[own], factor_.blocks[own][own]);
#pragma unroll
      for (int block = own + 1; block < blocks_a_side; ++block) {
        multiply_add(sums_[block], sums_[own], factor_.blocks[own][block]);
      }
      results.store(sums_[own]);
    }
  }

  // Finishes eight columns of a diagonal square. They are in sums_[0], for the others move up.
  __device__ void factor_strip(int own, Packed<double>* strip) {
#pragma unroll
    for (int h = 0; h < 2; ++h)
      strip[2 * warp() + h].lanes[lane()] = {sums_[0].at[h][0], sums_[0].at[h][1]};
    __syncthreads();
    if (threadIdx.x < side) publish_row(own, strip);
    __syncthreads();
    Block column;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const Pair<double> pair = factor_.blocks[own][2 * warp() + h].lanes[lane()];
      column.at[h][0] = -pair.first;
      column.at[h][1] = -pair.second;
    }
#pragma unroll
    for (int block = 1; block < blocks_a_side; ++block) {
      sums_[block - 1] = sums_[block];
      if (own + block < blocks_a_side)
        multiply_add(sums_[block - 1], column, factor_.blocks[own][own + block]);
    }
  }

  __device__ void publish_row(int own, Packed<double>* strip) const {
    const int row = threadIdx.x;
    double x[8];
    double scales[8];
    finish_row(strip, 8 * own, row, x, scales);
    const auto packed = [&](int j) {
      return row > 8 * own + j ? -x[j] : row == 8 * own + j ? scales[j] : 0.0;
    };
#pragma unroll
    for (int q = 0; q < 4; ++q)
      row_of(factor_.blocks[own], row)[q] = {packed(2 * q), packed(2 * q + 1)};
  }

  // Other squares read the packed form, so this can wait until they have been told.
  __device__ void store_diagonal_square() const {
    const int corner = j_ * side;
    const int row = threadIdx.x % side;
    if (corner + row >= a_.rows) return;
    for (int col = threadIdx.x / side; col <= row; col += threads / side) {
      const Pair<double> pair = row_of(factor_.blocks[col / 8], row)[col % 8 / 2];
      const double value = col % 2 == 0 ? pair.first : pair.second;
      a_(corner + row, corner + col) = static_cast<T>(col == row ? 1 / value : -value);
    }
  }

  const Strided<T>& a_;
  const Workspace& workspace_;
  RightFactor& factor_;
  int i_;
  int j_;
  Block sums_[blocks_a_side];
};

template <class T>
__global__ __launch_bounds__(threads) void potrf_kernel(
    const __grid_constant__ Strided<T> a, const __grid_constant__ Workspace workspace) {
  if constexpr (built_for_tensor_cores) {
    __shared__ RightFactor factor;
    __shared__ Packed<double> strip[blocks_a_side];
    __shared__ int drawn;
    const int squares = (a.cols + side - 1) / side;
    while (true) {
      if (threadIdx.x == 0) drawn = atomicAdd(workspace.squares_drawn, 1);
      __syncthreads();
      int j = 0;
      int below = drawn;
      for (; j < squares && below >= squares - j; ++j) below -= squares - j;
      if (j == squares) return;
      Square<T>(a, workspace, factor, j + below, j).run(strip);
    }
  }
}

template <class T>
void factor(Stream& stream, Part part, const View& a) {
  const Index squares = ceil_div(a.rows, side);
  const Index triangle = squares * (squares + 1) / 2;
  const std::size_t counter_bytes = (triangle + 1) * sizeof(int);
  auto* diagonal = reinterpret_cast<RightFactor*>(
      stream.workspace(Stream::Purpose::packing, squares * sizeof(RightFactor) + counter_bytes));
  int* counters = reinterpret_cast<int*>(diagonal + squares);
  check(cudaMemsetAsync(counters, 0, counter_bytes, stream.get()), "clearing potrf's flags");
  // Enough to work a few columns ahead. More would only spin, on cores that other tasks could use.
  const Index blocks = std::min(triangle, 4 * squares);
  launch(potrf_kernel<T>, stream, blocks, threads, strided<T>(a).transposed_if(part == Part::Upper),
         Workspace{diagonal, counters + 1, counters});
}

}  // namespace

void fused_potrf(Stream& stream, Part part, const View& a) {
  (is_single(a.precision()) ? factor<float> : factor<double>)(stream, part, a);
}

}  // namespace tilesolve::detail::gpu
