#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {
namespace {

constexpr int patch = 32;
constexpr int patch_threads = 8;

// Each block moves square patches through shared memory, so that reads and writes both run down
// columns, transposed or not.
template <class T>
__global__ void lacpy_kernel(Part part, Outside outside, View a, View b) {
  __shared__ T buffer[patch][patch + 1];
  const bool transposed = a.op != Op::NoTrans;
  const Index patch_rows = ceil_div(b.rows, patch);
  const int x = threadIdx.x;
  for (Index p = blockIdx.x; p < patch_rows * ceil_div(b.cols, patch); p += gridDim.x) {
    const Index top = p % patch_rows * patch;
    const Index left = p / patch_rows * patch;
    const auto copied = [&](Index i, Index j) {
      return i < b.rows && j < b.cols && in_part(part, b, i, j);
    };
    for (int y = threadIdx.y; y < patch; y += patch_threads) {
      if (transposed && copied(top + y, left + x)) buffer[x][y] = at<T>(a, left + x, top + y);
      if (!transposed && copied(top + x, left + y)) buffer[y][x] = at<T>(a, top + x, left + y);
    }
    __syncthreads();
    for (int y = threadIdx.y; y < patch; y += patch_threads) {
      if (copied(top + x, left + y)) {
        at<T>(b, top + x, left + y) = buffer[y][x];
      } else if (outside == Outside::Zero && top + x < b.rows && left + y < b.cols) {
        at<T>(b, top + x, left + y) = T(0);
      }
    }
    __syncthreads();
  }
}

}  // namespace

void require_kernel_image() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, lacpy_kernel<float>), "loading tilesolve's kernels");
}

void lacpy(Stream& stream, Part part, Outside outside, const View& a, const View& b) {
  const unsigned blocks = blocks_for(stream, ceil_div(b.rows, patch) * ceil_div(b.cols, patch));
  const auto copy = [&]<class T>() {
    launch(lacpy_kernel<T>, stream, blocks, dim3(patch, patch_threads), part, outside, a, b);
  };
  if (b.type == ElementType::Index) return copy.operator()<Index>();
  with_device_type(b.precision(), copy);
}

}  // namespace tilesolve::detail::gpu
