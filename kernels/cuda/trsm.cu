#include <cuda_pipeline.h>

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/core/tiled_matrix.hpp"

// TRSM and TRMM. Strides turn every variant into B = alpha B inv(T) or B = alpha B T, with T upper
// triangular. Rows of B are independent, so each warp takes 16 of them through all the columns,
// a strip of columns at a time, in registers. T streams through shared memory in slices of a
// strip, which a first kernel has packed in the order of their use.

namespace tilesolve::detail::gpu {
namespace {

constexpr int warps = 4;
constexpr int threads = 32 * warps;
constexpr int slices_per_square = 4;
constexpr int stages = 3;

template <class Number>
struct Slice {
  static constexpr int across = std::is_same_v<Number, double> ? 16 : 8;
  static constexpr int down = across / slices_per_square;
  static constexpr int width = 8 * across;
  static constexpr int depth = 8 * down;

  Packed<Number> blocks[down][across];

  __host__ __device__ static int strips(int order) { return (order + width - 1) / width; }
  /// In the first so many strips, each of which runs from the top to the diagonal.
  __host__ __device__ static int count(int strips) {
    return slices_per_square * strips * (strips + 1) / 2;
  }
};

// A solve needs the finished columns to its left, and a product the untouched ones.
__device__ int strip_in_turn(bool solves, int turn, int strips) {
  return solves ? turn : strips - 1 - turn;
}

bool is_transposed(const Operation& operation, const View& a) {
  return (a.op != Op::NoTrans) != (operation.side == Side::Left);
}

// Backwards, a lower triangle is an upper one.
bool runs_backwards(const Operation& operation, const View& a) {
  return (operation.part == Part::Upper) == is_transposed(operation, a);
}

template <class T>
struct Triangle {
  Strided<T> t;
  int block_size;
  bool backwards;
  bool conjugate;
  bool unit;
  bool solves;
  Wide<T> alpha;

  // In the diagonal block that begins at `first`, as the sweep wants it.
  __device__ Wide<T> entry(int first, int order, int i, int j) const {
    if (i > j || j >= order) return {};
    const auto place = [&](int index) { return first + (backwards ? order - 1 - index : index); };
    const Wide<T> value = widen(unit && i == j ? T(1) : t(place(i), place(j)), conjugate);
    if (!solves) return alpha * value;
    return i == j ? reciprocal(value) : -value;
  }
};

// A thread packs one pair. The grid spans a slice, the slices of a block, and the blocks.
template <class T>
__global__ void pack_kernel(Triangle<T> triangle, Slice<Wide<T>>* slices) {
  using Shape = Slice<Wide<T>>;
  const int first = blockIdx.z * triangle.block_size;
  const int order = min(triangle.block_size, triangle.t.cols - first);
  const int strips = Shape::strips(order);
  int slice = blockIdx.y;
  if (slice >= Shape::count(strips)) return;
  int strip = strip_in_turn(triangle.solves, 0, strips);
  for (int turn = 1; slice >= slices_per_square * (strip + 1); ++turn) {
    slice -= slices_per_square * (strip + 1);
    strip = strip_in_turn(triangle.solves, turn, strips);
  }
  const int i = slice * Shape::depth + 8 * blockIdx.x + 2 * quad_lane();
  const int j = strip * Shape::width + threadIdx.x / 4;
  slices[blockIdx.z * gridDim.y + blockIdx.y].blocks[blockIdx.x][threadIdx.x / 32].lanes[lane()] = {
      triangle.entry(first, order, i, j), triangle.entry(first, order, i + 1, j)};
}

template <class T, bool solves>
class Sweep {
  using Number = Wide<T>;
  using Shape = Slice<Number>;
  using Block = Fragment<Number>;

 public:
  __device__ Sweep(const Strided<T>& b, const Shape* slices, Shape* shared)
      : b_(b),
        top_((Index{blockIdx.x} * warps + threadIdx.x / 32) * 16),
        slices_(slices),
        shared_(shared),
        slice_count_(Shape::count(Shape::strips(b.cols))) {}

  __device__ void run(Number alpha) {
    for (int slice = 0; slice < stages - 1; ++slice) fetch(slice);
    const int strips = Shape::strips(b_.cols);
    for (int turn = 0; turn < strips; ++turn) {
      const int left = strip_in_turn(solves, turn, strips) * Shape::width;
      start_strip(left, alpha);
      Cursor<T> factors = at_column(0);
      add_earlier_columns(left, factors);
      Cursor<T> results = at_column(left);
#pragma unroll
      for (int slice = 0; slice < slices_per_square; ++slice)
        add_own_columns(slice, factors, results);
    }
  }

 private:
  __device__ void fetch(int slice) {
    if (slice < slice_count_) {
      const auto* from = reinterpret_cast<const double2*>(&slices_[slice]) + threadIdx.x;
      auto* to = reinterpret_cast<double2*>(&shared_[slice % stages]) + threadIdx.x;
#pragma unroll
      for (int i = 0; i < static_cast<int>(sizeof(Shape) / sizeof(double2)); i += threads) {
        __pipeline_memcpy_async(to + i, from + i, sizeof(double2));
      }
    }
    __pipeline_commit();
  }

  __device__ const Shape& next_slice() {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    fetch(used_ + stages - 1);
    return shared_[used_++ % stages];
  }

  // A lane only ever meets entries that are its own, so B needs no synchronization.
  __device__ Cursor<T> at_column(int left) const { return {b_, top_, left}; }

  __device__ static Block widened(const Fragment<T>& x) {
    return {{{widen(x.at[0][0]), widen(x.at[0][1])}, {widen(x.at[1][0]), widen(x.at[1][1])}}};
  }

  __device__ void start_strip(int left, Number alpha) {
    Cursor<T> values = at_column(left);
#pragma unroll
    for (int block = 0; block < Shape::across; ++block) {
      sums_[block] = solves ? widened(values.load()) : Block{};
    }
    if constexpr (solves) {
#pragma unroll
      for (Block& sum : sums_) {
        sum = {{{alpha * sum.at[0][0], alpha * sum.at[0][1]},
                {alpha * sum.at[1][0], alpha * sum.at[1][1]}}};
      }
    }
  }

  // Each factor is replaced by the next slice's as soon as it has been used.
  __device__ void add_earlier_columns(int left, Cursor<T>& factors) {
    if (solves && left == 0) return;
#pragma unroll
    for (int row = 0; row < Shape::down; ++row) factors_[row] = factors.load();
    for (int done = 0; done < left; done += Shape::depth) {
      const Shape& slice = next_slice();
#pragma unroll
      for (int row = 0; row < Shape::down; ++row) {
        multiply_add(sums_, widened(factors_[row]), slice.blocks[row]);
        factors_[row] = factors.load();
      }
    }
  }

  __device__ void add_own_columns(int number, Cursor<T>& factors, Cursor<T>& results) {
    const Shape& slice = next_slice();
#pragma unroll
    for (int row = 0; row < Shape::down; ++row) {
      const int own = number * Shape::down + row;
      if constexpr (solves) {
        substitute(sums_[own], slice.blocks[row][own]);
        multiply_add(sums_, sums_[own], slice.blocks[row], own + 1);
      } else {
        multiply_add(sums_, widened(factors_[row]), slice.blocks[row], own);
        if (number + 1 < slices_per_square) factors_[row] = factors.load();
      }
      results.store(sums_[own]);
    }
  }

  const Strided<T>& b_;
  Index top_;
  const Shape* slices_;
  Shape* shared_;
  int slice_count_;
  int used_ = 0;
  Block sums_[Shape::across];
  Fragment<T> factors_[Shape::down];
};

template <class T, bool solves>
__global__ __launch_bounds__(threads) void sweep_kernel(const __grid_constant__ Strided<T> b,
                                                        const Slice<Wide<T>>* slices,
                                                        Wide<T> alpha) {
  extern __shared__ double2 shared[];
  if constexpr (built_for_tensor_cores) {
    Sweep<T, solves>(b, slices, reinterpret_cast<Slice<Wide<T>>*>(shared)).run(alpha);
  }
}

}  // namespace

bool has_fast_fp64(int gpu) {
  int slowdown = 0;
  check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu),
        "reading the device's properties");
  return slowdown <= 4;
}

bool has_fp64_tensor_cores(int gpu) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, sweep_kernel<double, true>), "loading tilesolve's kernels");
  return built.ptxVersion >= 80 && has_fast_fp64(gpu);
}

PackedDiagonal pack_diagonal(Stream& stream, const Operation& operation, const View& a,
                             Index block_size) {
  PackedDiagonal packed{.block_size = block_size, .first_row = a.first_row};
  with_device_type(a.precision(), [&]<class T>() {
    using Shape = Slice<Wide<T>>;
    const Triangle<T> triangle{.t = strided<T>(a).transposed_if(is_transposed(operation, a)),
                               .block_size = static_cast<int>(block_size),
                               .backwards = runs_backwards(operation, a),
                               .conjugate = a.op == Op::ConjTrans,
                               .unit = operation.diag == Diag::Unit,
                               .solves = operation.kernel == Kernel::trsm,
                               .alpha = alpha_of<T>(operation)};
    const dim3 grid(Shape::down, Shape::count(Shape::strips(triangle.block_size)),
                    ceil_div(a.rows, block_size));
    packed.block_bytes = grid.y * sizeof(Shape);
    std::byte* memory = stream.workspace(Stream::Purpose::packing, grid.z * packed.block_bytes);
    launch(pack_kernel<T>, stream, grid, 32 * Shape::across, triangle,
           reinterpret_cast<Shape*>(memory));
    packed.data = memory;
  });
  return packed;
}

void apply_packed(Stream& stream, const Operation& operation, const PackedDiagonal& packed,
                  const View& a, const View& b) {
  const std::byte* block =
      packed.data + (a.first_row - packed.first_row) / packed.block_size * packed.block_bytes;
  with_device_type(a.precision(), [&]<class T>() {
    using Shape = Slice<Wide<T>>;
    Strided<T> rows = strided<T>(b).transposed_if(operation.side == Side::Left);
    if (runs_backwards(operation, a)) {
      rows.data = &rows(0, rows.cols - 1);
      rows.col_stride = -rows.col_stride;
    }
    launch_with_shared(
        operation.kernel == Kernel::trsm ? sweep_kernel<T, true> : sweep_kernel<T, false>, stream,
        ceil_div(rows.rows, 16 * warps), threads, stages * sizeof(Shape), rows,
        reinterpret_cast<const Shape*>(block), alpha_of<T>(operation));
  });
}

}  // namespace tilesolve::detail::gpu
