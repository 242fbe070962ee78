#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

// It uses no atomics, so its results are the same from run to run.

namespace tilesolve::detail::gpu {
namespace {

constexpr int threads = 512;

// A block takes `lines` rows of op(A). Neighbouring threads read down a stored column either way.
template <class T, bool transposed>
__global__ __launch_bounds__(threads) void reduce_rows_kernel(RowReduction reduction, Index rows,
                                                              Index cols, double* results) {
  constexpr int lines = transposed ? 1 : 32;
  constexpr int shares = threads / lines;
  __shared__ double partial[threads];
  const Index row = Index{blockIdx.x} * lines + threadIdx.x % lines;

  double total = 0;
#pragma unroll 4
  for (Index col = threadIdx.x / lines; col < (row < rows ? cols : 0); col += shares) {
    total =
        reduction.fold(total, reduction.term<T>(transposed ? col : row, transposed ? row : col));
  }
  for (unsigned half = threads / 2; half >= lines; half /= 2) {
    partial[threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x < half) total = reduction.fold(total, partial[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x < lines && row < rows) results[row] = reduction.fold(results[row], total);
}

}  // namespace

void reduce_rows(Stream& stream, const Call& call) {
  const View& a = call.operands[0];
  const bool transposed = a.op != Op::NoTrans;
  const auto blocks = static_cast<unsigned>(transposed ? a.cols : ceil_div(a.rows, 32));
  with_device_type(a.precision(), [&]<class T>() {
    launch(transposed ? reduce_rows_kernel<T, true> : reduce_rows_kernel<T, false>, stream, blocks,
           threads, RowReduction(call), a.op_rows(), a.op_cols(), call.last().as<double>());
  });
}

}  // namespace tilesolve::detail::gpu
