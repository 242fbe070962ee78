#pragma once

#include <algorithm>
#include <cuda/std/complex>
#include <type_traits>

#include "kernels/cuda/status.hpp"
#include "kernels/cuda/stream.hpp"
#include "kernels/number.hpp"

// What our kernels have in common.

namespace tilesolve::detail::gpu {

/// Calls `function.operator()<T>()` with the type that device code uses for `precision`.
template <class Function>
void with_device_type(Precision precision, Function&& function) {
  with_element_type(precision, [&]<class Host>() {
    using T = std::conditional_t<is_real<Host>, Host, cuda::std::complex<Real<Host>>>;
    function.template operator()<T>();
  });
}

/// The same, with complex numbers as Cartesian.
template <class Function>
void with_number_type(Precision precision, Function&& function) {
  with_element_type(precision, [&]<class Host>() {
    using T = std::conditional_t<is_real<Host>, Host, Cartesian<Real<Host>>>;
    function.template operator()<T>();
  });
}

__device__ inline bool in_part(Part part, const View& view, Index i, Index j) {
  return contains(part, view.first_row + i, view.first_col + j);
}

/// Enough blocks to fill the GPU, for a kernel whose blocks stride over `pieces` of work.
inline unsigned blocks_for(const Stream& stream, Index pieces) {
  return static_cast<unsigned>(std::clamp<Index>(pieces, 1, Index{16} * stream.multiprocessors()));
}

/// What every card gives a block without being asked. A kernel that takes more declares none
/// itself.
inline constexpr std::size_t plain_shared_bytes = 48 << 10;

template <class... Parameters, class... Arguments>
void launch_with_shared(void (*kernel)(Parameters...), Stream& stream, dim3 blocks, dim3 threads,
                        std::size_t shared_bytes, Arguments... arguments) {
  if (shared_bytes > plain_shared_bytes) {
    // All that there is, since another thread may launch the same kernel with another amount.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(stream.most_shared_bytes())),
          "reserving shared memory");
  }
  kernel<<<blocks, threads, shared_bytes, stream.get()>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Stream& stream, dim3 blocks, dim3 threads,
            Arguments... arguments) {
  launch_with_shared(kernel, stream, blocks, threads, 0, arguments...);
}

}  // namespace tilesolve::detail::gpu
