#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/visit.cuh"
#include "kernels/swaps.hpp"

namespace tilesolve::detail::gpu {
namespace {

constexpr int permute_threads = 256;
constexpr Index permute_shared_bytes = 32 << 10;

struct PlanSwap {
  Index top_end;
  View ipiv;
  View plan;
  __device__ void operator()(Index i, Index /*j*/) const { plan_swap(top_end, ipiv, plan, i); }
};

// For each entry of the top tile row, as it is stored.
template <class T>
struct SwapWithBelow {
  View plan;
  View top;
  View below;
  __device__ void operator()(Index i, Index j) const {
    const bool plain = top.op == Op::NoTrans;
    if ((plain ? i : j) < plan.rows) swap_entry<T>(plan, top, below, plain ? i : j, plain ? j : i);
  }
};

// The swaps within the top tile depend on each other, so each row traces where its values come
// from.
__global__ void trace_kernel(Direction direction, View plan, View top, int* sources) {
  __shared__ int partners[permute_threads];
  const int count = static_cast<int>(plan.rows);
  const auto swap_at = [&](int step) {
    return direction == Direction::Forward ? count - 1 - step : step;
  };
  const int row = blockIdx.x * permute_threads + threadIdx.x;
  int source = row;
  for (int first = 0; first < count; first += permute_threads) {
    __syncthreads();
    if (const int step = first + threadIdx.x; step < count) {
      const auto partner = static_cast<int>(partner_in(top, plan, swap_at(step)));
      partners[threadIdx.x] = partner < 0 ? swap_at(step) : partner;
    }
    __syncthreads();
#pragma unroll 8
    for (int step = 0; step < min(permute_threads, count - first); ++step) {
      const int one = swap_at(first + step);
      const int other = partners[step];
      source = source == one ? other : source == other ? one : source;
    }
  }
  if (row < top.op_rows()) sources[row] = source;
}

// A block takes `width` columns at a time through a buffer: its shared memory, or its part of
// `spill`.
template <class T>
__global__ void permute_kernel(View top, const int* sources, int width, T* spill) {
  extern __shared__ __align__(16) std::byte permute_shared[];
  const int rows = static_cast<int>(top.op_rows());
  T* buffer =
      spill != nullptr ? spill + Index{rows} * blockIdx.x : reinterpret_cast<T*>(permute_shared);
  for (Index first = Index{width} * blockIdx.x; first < top.op_cols();
       first += Index{width} * gridDim.x) {
    const auto cols = static_cast<int>(min(Index{width}, top.op_cols() - first));
    const auto for_each_moved = [&](auto visit) {
      for (int row = threadIdx.x; row < rows; row += permute_threads) {
        const int source = sources[row];
        for (int col = 0; col < cols && source != row; ++col)
          visit(buffer[row + col * rows], row, source, first + col);
      }
      __syncthreads();
    };
    for_each_moved(
        [&](T& held, int /*row*/, int source, Index col) { held = op_at<T>(top, source, col); });
    for_each_moved(
        [&](T& held, int row, int /*source*/, Index col) { op_at<T>(top, row, col) = held; });
  }
}

template <class T>
void swap_within(Stream& stream, Direction direction, const View& plan, const View& top) {
  const Index rows = top.op_rows();
  auto* sources =
      reinterpret_cast<int*>(stream.workspace(Stream::Purpose::packing, rows * sizeof(int)));
  launch(trace_kernel, stream, ceil_div(rows, permute_threads), permute_threads, direction, plan,
         top, sources);

  const Index column_bytes = rows * sizeof(T);
  const int width = static_cast<int>(std::min<Index>(permute_shared_bytes / column_bytes, 4));
  if (width > 0) {
    return launch_with_shared(permute_kernel<T>, stream,
                              blocks_for(stream, ceil_div(top.op_cols(), width)), permute_threads,
                              width * column_bytes, top, sources, width, static_cast<T*>(nullptr));
  }
  const Index blocks = std::min<Index>(top.op_cols(), 2 * stream.multiprocessors());
  auto* spill =
      reinterpret_cast<T*>(stream.workspace(Stream::Purpose::copy, blocks * column_bytes));
  launch(permute_kernel<T>, stream, blocks, permute_threads, top, sources, 1, spill);
}

}  // namespace

void plan_swaps(Stream& stream, const Operation& operation, const View& ipiv, const View& plan) {
  for_each_entry(stream, Part::Full, plan, PlanSwap{operation.top_end, ipiv, plan});
}

void laswp(Stream& stream, const Call& call) {
  const View& plan = call.operands[0];
  const View& top = call.operands[1];
  with_device_type(top.precision(), [&]<class T>() {
    if (call.operand_count == 2) return swap_within<T>(stream, call.operation.direction, plan, top);
    for_each_entry(stream, Part::Full, top, SwapWithBelow<T>{plan, top, call.last()});
  });
}

}  // namespace tilesolve::detail::gpu
