#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

// Forward substitution, as a data flow within one launch. Strides turn every variant into
// L x = alpha b. Thread blocks draw strips of 64 rows in order, and wait for the unknowns of the
// strips above, which running blocks have drawn; so this cannot deadlock. The time is all latency.
// So readers poll each unknown itself, which replaces a sentinel in the workspace.

namespace tilesolve::detail::gpu {
namespace {

constexpr int side = 64;
constexpr int threads = 4 * side;
constexpr int share = side / 4;
constexpr long long sentinel = -1;  // all bits set, as memset leaves it

__device__ void publish(double& slot, double value) {
  // The sentinel is a NaN, so a NaN of the user's could pass for it.
  const long long bits = isnan(value) ? 0x7ff8000000000000LL : __double_as_longlong(value);
  reinterpret_cast<volatile long long&>(slot) = bits;
}
__device__ void publish(Complex& slot, Complex value) {
  publish(slot.re, value.re);
  publish(slot.im, value.im);
}

__device__ double await(const double& slot) {
  long long bits = sentinel;
  while (bits == sentinel) bits = reinterpret_cast<const volatile long long&>(slot);
  return __longlong_as_double(bits);
}
__device__ Complex await(const Complex& slot) { return {await(slot.re), await(slot.im)}; }

template <class T>
struct System {
  Strided<T> l;
  Strided<T> b;
  bool conjugate;
  bool unit;
  Wide<T> alpha;
  Wide<T>* unknowns;  // column by column
  int* last_drawn;
};

template <class Number>
struct Shared {
  Number square[side][side + 1];  // by column: -L under the diagonal, and its reciprocals on it
  Number earlier[2][side];
  Number residuals[side];
  int drawn;
};

template <class T>
class Strip {
  using Number = Wide<T>;

 public:
  __device__ Strip(const System<T>& system, Shared<Number>& shared, int vector, int top)
      : s_(system),
        shared_(shared),
        vector_(vector),
        top_(top),
        row_(threadIdx.x / 4),
        unknowns_(system.unknowns + Index{vector} * system.l.cols) {}

  __device__ void run() {
    load_square();
    subtract_earlier_unknowns();
    __syncthreads();
    if (threadIdx.x < 32) substitute();
  }

 private:
  __device__ bool exists(int row) const { return top_ + row < s_.l.cols; }
  __device__ static int column(int k) { return 4 * k + quad_lane(); }

  __device__ void load_square() {
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const int col = column(k);
      const bool is_stored = exists(row_) && (s_.unit ? col < row_ : col <= row_);
      const T value = is_stored ? s_.l(top_ + row_, top_ + col) : T(col == row_ ? 1 : 0);
      shared_.square[col][row_] = -widen(value, s_.conjugate);
    }
    __syncthreads();
    if (threadIdx.x < side) {
      Number& pivot = shared_.square[threadIdx.x][threadIdx.x];
      pivot = reciprocal(-pivot);
    }
  }

  // Four threads share a row. Each square is loaded while its unknowns are still on their way.
  __device__ void subtract_earlier_unknowns() {
    const Number start = exists(row_) ? s_.alpha * widen(s_.b(top_ + row_, vector_)) : Number{};
    Number sums[2]{};
    for (int left = 0; left < top_; left += side) {
      T entries[share];
#pragma unroll
      for (int k = 0; k < share; ++k)
        entries[k] = exists(row_) ? s_.l(top_ + row_, left + column(k)) : T(0);
      Number* x = shared_.earlier[left / side % 2];
      if (threadIdx.x < side) x[threadIdx.x] = await(unknowns_[left + threadIdx.x]);
      __syncthreads();
#pragma unroll
      for (int k = 0; k < share; ++k)
        sums[k % 2] = sums[k % 2] + widen(entries[k], s_.conjugate) * x[column(k)];
    }
    const Number sum = sums[0] + sums[1];
    const Number total =
        (from_quad(sum, 0) + from_quad(sum, 1)) + (from_quad(sum, 2) + from_quad(sum, 3));
    if (quad_lane() == 0) shared_.residuals[row_] = start + -total;
  }

  // One warp, with two rows in each lane.
  __device__ void substitute() {
    Number x[2]{shared_.residuals[lane()], shared_.residuals[32 + lane()]};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = 32 * half + lane();
      const Number scale = shared_.square[row][row];
#pragma unroll
      for (int j = 0; j < 32; ++j) {
        const Number* entries = shared_.square[32 * half + j];
        const Number unknown = from_lane(x[half] * scale, j);
        const Number updated = x[half] + entries[row] * unknown;
        x[half] = lane() > j ? updated : x[half];
        if (half == 0) x[1] = x[1] + entries[32 + lane()] * unknown;
      }
      if (!exists(row)) continue;
      publish(unknowns_[top_ + row], x[half] * scale);
      s_.b(top_ + row, vector_) = shrink<T>(x[half] * scale);
    }
  }

  const System<T>& s_;
  Shared<Number>& shared_;
  int vector_;
  int top_;
  int row_;
  Number* unknowns_;
};

template <class T>
__global__ __launch_bounds__(threads) void trsv_kernel(const __grid_constant__ System<T> system) {
  extern __shared__ double2 memory[];
  auto& shared = *reinterpret_cast<Shared<Wide<T>>*>(memory);
  if (threadIdx.x == 0) shared.drawn = atomicAdd(system.last_drawn, 1) + 1;
  __syncthreads();
  Strip<T>(system, shared, shared.drawn % system.b.cols, shared.drawn / system.b.cols * side).run();
}

}  // namespace

void trsv(Stream& stream, const Operation& operation, const View& a, const View& b) {
  const bool from_right = operation.side == Side::Right;
  const bool transposed = (a.op != Op::NoTrans) != from_right;
  with_device_type(a.precision(), [&]<class T>() {
    Strided<T> l = strided<T>(a).transposed_if(transposed);
    Strided<T> x = strided<T>(b).transposed_if(from_right);
    if ((operation.part == Part::Upper) != transposed) {  // backwards, it is a lower triangle
      l = {&l(a.rows - 1, a.rows - 1), -l.row_stride, -l.col_stride, l.rows, l.cols};
      x = {&x(a.rows - 1, 0), -x.row_stride, x.col_stride, x.rows, x.cols};
    }
    const std::size_t bytes = a.rows * x.cols * sizeof(Wide<T>);
    std::byte* workspace = stream.workspace(Stream::Purpose::packing, bytes + sizeof(int));
    check(cudaMemsetAsync(workspace, 0xff, bytes + sizeof(int), stream.get()),
          "marking the unknowns");
    const System<T> system{l,
                           x,
                           a.op == Op::ConjTrans,
                           operation.diag == Diag::Unit,
                           alpha_of<T>(operation),
                           reinterpret_cast<Wide<T>*>(workspace),
                           reinterpret_cast<int*>(workspace + bytes)};
    launch_with_shared(trsv_kernel<T>, stream, ceil_div(a.rows, side) * x.cols, threads,
                       sizeof(Shared<Wide<T>>), system);
  });
}

}  // namespace tilesolve::detail::gpu
