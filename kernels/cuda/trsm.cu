#include <cuda_pipeline.h>

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

// TRSM and TRMM in one launch. Strides turn every variant into B = alpha B inv(T) or
// B = alpha B T, with T upper triangular. Rows of B are independent, so each warp takes 16 of them
// through all the columns, a panel of columns at a time, in registers. T passes through shared
// memory in slices. No block of T is inverted: that would lose the small backward error.

namespace tilesolve::detail::gpu {
namespace {

constexpr int warps = 4;
constexpr int threads = 32 * warps;
constexpr int rows_a_block = 16 * warps;

template <class T>
struct Problem {
  const T* t;
  Index t_row_stride;
  Index t_col_stride;
  T* b;
  Index b_row_stride;
  Index b_col_stride;
  Index rows;
  int order;
  bool conjugate;
  bool unit;
  Wide<T> alpha;
};

template <class T>
struct Shape {
  static constexpr int width = is_real<T> ? 128 : 64;  // of a panel
  static constexpr int depth = width / 4;              // of a slice
  static constexpr int pitch = depth + 8;              // keeps the banks apart
  static constexpr int slice_entries = width * pitch;
  static constexpr std::size_t shared_bytes =
      2 * slice_entries * sizeof(T) + largest_fused_triangle * sizeof(Wide<T>);
};

template <class T, bool solves>
class Sweep : Shape<T> {
  using Shape<T>::depth;
  using Shape<T>::pitch;
  using Shape<T>::slice_entries;
  using Shape<T>::width;
  using Number = Wide<T>;
  using Block = Fragment<Number>;
  static constexpr int panel_blocks = width / 8;
  static constexpr int slice_blocks = depth / 8;

 public:
  __device__ Sweep(const Problem<T>& problem, std::byte* shared)
      : p_(problem),
        slices_(reinterpret_cast<T*>(shared)),
        reciprocals_(reinterpret_cast<Number*>(slices_ + 2 * slice_entries)) {}

  // A solve needs the finished columns to its left, and a product the untouched ones.
  __device__ void run() {
    const int end = (p_.order + width - 1) / width * width;
    const int stride = solves ? width : -width;
    const int first = solves ? 0 : end - width;
    fetch_slice(0, first);
    if (solves) invert_diagonal(end);
    for (int left = first; left >= 0 && left < end; left += stride) {
      start_panel(left);
      add_earlier_columns(left);
#pragma unroll
      for (int slice = 0; slice < 4; ++slice) {
        const bool last = slice == 3;
        next_slice(last ? 0 : left + (slice + 1) * depth, last ? left + stride : left);
        if (left + slice * depth < p_.order) add_own_columns(left, slice);
      }
      finish_panel(left);
    }
    __pipeline_wait_prior(0);
  }

 private:
  __device__ static int quad_lane() { return threadIdx.x % 4; }
  __device__ static int quad() { return threadIdx.x % 32 / 4; }

  // Starts to copy the slice with this corner. All but the entries that multiply become zero.
  __device__ void fetch_slice(int top, int left) {
    T* slice = slices_ + (fetched_++ % 2) * slice_entries;
    const int limit = !solves && !p_.unit ? 1 : 0;
#pragma unroll 2
    for (int j = threadIdx.x / 8; j < width; j += threads / 8) {
      const int col = left + j;
      const int row_end = col >= 0 && col < p_.order ? col + limit : 0;
      const T* column = p_.t + col * p_.t_col_stride;
#pragma unroll
      for (int block = 0; block < slice_blocks; ++block) {
        const int i = 8 * block + threadIdx.x % 8;
        if (top + i < row_end) {
          __pipeline_memcpy_async(&slice[j * pitch + i], column + (top + i) * p_.t_row_stride,
                                  sizeof(T));
        } else {
          slice[j * pitch + i] = T(0);
        }
      }
    }
    __pipeline_commit();
  }

  // Waits for the slice that is on its way, and sends for the one after it.
  __device__ void next_slice(int top, int left) {
    __pipeline_wait_prior(0);
    __syncthreads();
    slice_ = slices_ + ((fetched_ - 1) % 2) * slice_entries;
    fetch_slice(top, left);
  }

  // Rows `row` and `row` + 1 of one column of the slice.
  __device__ void read_pair(int row, int col, Number& first, Number& second) const {
    struct alignas(2 * sizeof(T) > 16 ? 16 : 2 * sizeof(T)) Pair {
      T first;
      T second;
    };
    const Pair pair = *reinterpret_cast<const Pair*>(&slice_[col * pitch + row]);
    first = widen(pair.first, p_.conjugate);
    second = widen(pair.second, p_.conjugate);
  }

  __device__ void invert_diagonal(int end) {
    for (int i = threadIdx.x; i < end; i += threads) {
      const bool present = i < p_.order && !p_.unit;
      const T entry = present ? p_.t[i * (p_.t_row_stride + p_.t_col_stride)] : T(1);
      reciprocals_[i] = reciprocal(widen(entry, p_.conjugate));
    }
  }

  // Calls `visit(h, e, entry)` for this lane's entries of B in the block that begins at `left`.
  // A lane only ever meets entries that are its own, so B needs no synchronization.
  template <class Visitor>
  __device__ void for_own_entries(int left, Visitor visit) const {
    const Index top = Index{blockIdx.x} * rows_a_block + threadIdx.x / 32 * 16 + quad();
    const int first = left + 2 * quad_lane();
    T* corner = p_.b + top * p_.b_row_stride + first * p_.b_col_stride;
    for_each_entry([&](int h, int e) {
      if (top + 8 * h < p_.rows && first + e < p_.order) {
        visit(h, e, corner[8 * h * p_.b_row_stride + e * p_.b_col_stride]);
      }
    });
  }

  __device__ Block load(int left) const {
    Block block{};
    for_own_entries(left, [&](int h, int e, const T& entry) { block.at[h][e] = widen(entry); });
    return block;
  }

  __device__ void load_slice(int left, Block (&blocks)[slice_blocks]) const {
#pragma unroll
    for (int block = 0; block < slice_blocks; ++block) blocks[block] = load(left + 8 * block);
  }

  // A solve accumulates X T - alpha B, which lets it add where it would subtract.
  __device__ void start_panel(int left) {
#pragma unroll
    for (int block = 0; block < panel_blocks; ++block) {
      sums_[block] = solves || p_.unit ? load(left + 8 * block) : Block{};
    }
    if constexpr (solves) {
#pragma unroll
      for (Block& sum : sums_) {
        for_each_entry([&](int h, int e) { sum.at[h][e] = -p_.alpha * sum.at[h][e]; });
      }
    }
  }

  __device__ void finish_panel(int left) const {
#pragma unroll
    for (int block = 0; block < panel_blocks; ++block) {
      for_own_entries(left + 8 * block, [&](int h, int e, T& entry) {
        entry = shrink<T>(solves ? sums_[block].at[h][e] : p_.alpha * sums_[block].at[h][e]);
      });
    }
  }

  // Adds `factor` times eight rows of the slice to the panel, from block `first` on.
  __device__ void add_product(const Block& factor, int row, int first) {
#pragma unroll
    for (int block = 0; block < panel_blocks; ++block) {
      if (block < first) continue;
      Number b0;
      Number b1;
      read_pair(row + 2 * quad_lane(), 8 * block + quad(), b0, b1);
      multiply_add(sums_[block], factor, b0, b1);
    }
  }

  __device__ void add_earlier_columns(int left) {
    if (solves && left == 0) return;
    load_slice(0, factors_);
    for (int top = 0; top < left; top += depth) {
      next_slice(top + depth, left);
#pragma unroll
      for (int block = 0; block < slice_blocks; ++block) {
        add_product(factors_[block], 8 * block, 0);
        factors_[block] = load(top + depth + 8 * block);
      }
    }
  }

  __device__ void add_own_columns(int left, int slice) {
#pragma unroll
    for (int block = 0; block < slice_blocks; ++block) {
      const int own = slice * slice_blocks + block;
      if (solves) {
        substitute(sums_[own], 8 * block, 8 * own, left);
        add_product(sums_[own], 8 * block, own + 1);
      } else {
        add_product(factors_[block], 8 * block, own);
        if (slice < 3) factors_[block] = load(left + depth + 8 * own);
      }
    }
  }

  // Solves with an 8 x 8 diagonal block. The lanes of a quad finish their two columns in turn.
  __device__ void substitute(Block& x, int row, int col, int left) const {
    const int mine = col + 2 * quad_lane();
    const Number scale0 = reciprocals_[left + mine];
    const Number scale1 = reciprocals_[left + mine + 1];
    for_each_entry([&](int h, int e) { x.at[h][e] = -x.at[h][e]; });
#pragma unroll
    for (int turn = 0; turn < 4; ++turn) {
      Number t[2][2];  // by column, then row
      read_pair(row + 2 * turn, mine, t[0][0], t[0][1]);
      read_pair(row + 2 * turn, mine + 1, t[1][0], t[1][1]);
#pragma unroll
      for (Number(&pair)[2] : x.at) {
        Number first = pair[0] * scale0;
        Number second = (pair[1] - first * t[1][0]) * scale1;
        if (quad_lane() == turn) {
          pair[0] = first;
          pair[1] = second;
        }
        if (turn == 3) continue;
        first = from_quad(first, turn);
        second = from_quad(second, turn);
        if (quad_lane() > turn) {
          pair[0] = pair[0] - first * t[0][0] - second * t[0][1];
          pair[1] = pair[1] - first * t[1][0] - second * t[1][1];
        }
      }
    }
  }

  const Problem<T>& p_;
  T* slices_;
  Number* reciprocals_;
  const T* slice_ = nullptr;
  unsigned fetched_ = 0;
  Block sums_[panel_blocks];
  Block factors_[slice_blocks];
};

template <class T, bool solves>
__global__ __launch_bounds__(threads) void sweep_kernel(
    const __grid_constant__ Problem<T> problem) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(16) std::byte shared[];
  Sweep<T, solves>(problem, shared).run();
#endif
}

template <class T>
Problem<T> canonical(const Operation& operation, const View& a, const View& b) {
  const bool left = operation.side == Side::Left;
  const bool transposed = (a.op != Op::NoTrans) != left;
  Problem<T> p{.t = a.as<T>(),
               .t_row_stride = transposed ? a.ld : 1,
               .t_col_stride = transposed ? 1 : a.ld,
               .b = b.as<T>(),
               .b_row_stride = left ? b.ld : 1,
               .b_col_stride = left ? 1 : b.ld,
               .rows = left ? b.cols : b.rows,
               .order = static_cast<int>(a.rows),
               .conjugate = a.op == Op::ConjTrans,
               .unit = operation.diag == Diag::Unit,
               .alpha = widen(from_parts<T>(operation.alpha.real(), operation.alpha.imag()))};
  if ((operation.part == Part::Upper) ==
      transposed) {  // backwards, a lower triangle is an upper one
    p.t += (p.order - 1) * (p.t_row_stride + p.t_col_stride);
    p.b += (p.order - 1) * p.b_col_stride;
    for (Index* stride : {&p.t_row_stride, &p.t_col_stride, &p.b_col_stride}) *stride = -*stride;
  }
  return p;
}

}  // namespace

bool has_fp64_tensor_cores(int gpu) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, sweep_kernel<double, true>), "loading tilesolve's kernels");
  int slowdown = 0;
  check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu),
        "reading the device's properties");
  return built.ptxVersion >= 80 && slowdown <= 4;
}

void fused_triangular(Stream& stream, const Operation& operation, const View& a, const View& b) {
  with_device_type(a.precision, [&]<class T>() {
    const Problem<T> problem = canonical<T>(operation, a, b);
    const auto kernel =
        operation.kernel == Kernel::trsm ? sweep_kernel<T, true> : sweep_kernel<T, false>;
    const auto blocks = static_cast<unsigned>(ceil_div(problem.rows, rows_a_block));
    launch_with_shared(kernel, stream, blocks, threads, Shape<T>::shared_bytes, problem);
  });
}

}  // namespace tilesolve::detail::gpu
