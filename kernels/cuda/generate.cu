#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "kernels/pattern.hpp"

namespace tilesolve::detail::gpu {
namespace {

template <class T>
__global__ void generate_kernel(Pattern pattern, Part part, View a) {
  for (Index j = blockIdx.x; j < a.cols; j += gridDim.x) {
    for (Index i = threadIdx.x; i < a.rows; i += blockDim.x) {
      if (!in_part(part, a, i, j)) continue;
      const Entry entry = entry_of(pattern, a.first_row + i, a.first_col + j);
      at<T>(a, i, j) = from_parts<T>(entry.real, entry.imag);
    }
  }
}

}  // namespace

void generate(Stream& stream, const Operation& operation, const View& a) {
  with_device_type(a.precision, [&]<class T>() {
    launch(generate_kernel<T>, stream, blocks_for(stream, a.cols), 256, operation.pattern,
           operation.part, a);
  });
}

}  // namespace tilesolve::detail::gpu
