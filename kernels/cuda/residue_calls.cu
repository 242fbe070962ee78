#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/visit.cuh"
#include "kernels/non_finite.hpp"
#include "kernels/residue_calls.hpp"

namespace tilesolve::detail::gpu {
namespace {

struct Balance {
  View left_maxima;
  View right_maxima;
  View exponents;
  __device__ void operator()(Index i, Index /*j*/) const {
    balance_entry(left_maxima, right_maxima, exponents, i);
  }
};

constexpr int line_threads = 256;

template <class T>
__global__ void non_finite_kernel(NonFiniteLines lines) {
  bool is_finite = true;
  for (Index k = threadIdx.x; k < lines.depth(); k += line_threads)
    is_finite &= lines.is_finite<T>(blockIdx.x, k);
  if (__syncthreads_and(is_finite)) return;
  for (Index position = threadIdx.x; position < lines.length(); position += line_threads)
    lines.add<T>(blockIdx.x, position);
}

}  // namespace

void balance(Stream& stream, const View& left_maxima, const View& right_maxima,
             const View& exponents) {
  for_each_entry(stream, Part::Full, exponents, Balance{left_maxima, right_maxima, exponents});
}

void to_residues(Stream& stream, const Call& call) {
  const auto [format, factor, records, scaling] = Conversion(call);
  residues::device::convert(stream.get(), format, factor, records, scaling);
}

void residue_product(Stream& stream, const Call& call) {
  namespace device = residues::device;
  const residues::Product product = product_of(call);
  const device::Route route =
      stream.keeps_to_portable() ? device::Route::Portable : device::fastest_route();
  const std::size_t bytes =
      device::workspace_bytes(route, product.format, product.a.rows, product.b.rows);
  // cuBLAS documents that its handle serves cuBLASLt too.
  auto* blas = route == device::Route::Portable ? reinterpret_cast<cublasLtHandle_t>(stream.blas())
                                                : nullptr;
  device::multiply(
      route, {stream.get(), blas, stream.workspace(Stream::Purpose::copy, bytes), bytes}, product);
}

void add_non_finite(Stream& stream, const Call& call) {
  with_device_type(call.precision(), [&]<class T>() {
    for (const Side side : {Side::Left, Side::Right}) {
      const NonFiniteLines lines(call, side);
      launch(non_finite_kernel<T>, stream, lines.count(), line_threads, lines);
    }
  });
}

}  // namespace tilesolve::detail::gpu
