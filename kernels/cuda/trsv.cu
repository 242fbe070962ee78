#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/trsv.cuh"
#include "tiles/core/tiled_matrix.hpp"

// TRSM for a few vectors. Strides turn every variant into L x = alpha b.

namespace tilesolve::detail::gpu {
namespace {

template <class T>
struct System {
  Strided<T> l;
  Strided<T> b;
  bool conjugates;
  Diagonal diagonal;
  Wide<T> alpha;
  Unknown<Wide<T>>* unknowns;  // column by column
  int* drawn;
};

template <class T>
__global__ __launch_bounds__(VectorStrip<T>::threads) void trsv_kernel(
    const __grid_constant__ System<T> system) {
  __shared__ int task;
  if (threadIdx.x == 0) task = atomicAdd(system.drawn, 1);
  __syncthreads();
  const int vector = task % system.b.cols;
  VectorStrip<T>(system.l, system.conjugates, system.diagonal,
                 system.unknowns + Index{vector} * system.l.cols, task / system.b.cols)
      .run([&](int row) { return system.alpha * widen(system.b(row, vector)); },
           [&](int row, Wide<T> value) { system.b(row, vector) = shrink<T>(value); });
}

}  // namespace

void trsv(Stream& stream, const Operation& operation, const View& a, const View& b) {
  const bool from_right = operation.side == Side::Right;
  const bool transposed = (a.op != Op::NoTrans) != from_right;
  with_device_type(a.precision(), [&]<class T>() {
    Strided<T> l = strided<T>(a).transposed_if(transposed);
    Strided<T> x = strided<T>(b).transposed_if(from_right);
    if ((operation.part == Part::Upper) != transposed) {
      l = l.backwards();
      x = x.with_rows_reversed();
    }
    const std::size_t bytes = a.rows * x.cols * sizeof(Wide<T>);
    std::byte* workspace = stream.workspace(Stream::Purpose::packing, bytes + sizeof(int));
    check(cudaMemsetAsync(workspace, 0, bytes + sizeof(int), stream.get()),
          "clearing the unknowns");
    const System<T> system{l,
                           x,
                           a.op == Op::ConjTrans,
                           operation.diag == Diag::Unit ? Diagonal::ones : Diagonal::plain,
                           alpha_of<T>(operation),
                           reinterpret_cast<Unknown<Wide<T>>*>(workspace),
                           reinterpret_cast<int*>(workspace + bytes)};
    launch(trsv_kernel<T>, stream, ceil_div(a.rows, VectorStrip<T>::side) * x.cols,
           VectorStrip<T>::threads, system);
  });
}

}  // namespace tilesolve::detail::gpu
