#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/visit.cuh"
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
  const device::Route route = device::fastest_route();
  const std::size_t bytes =
      device::workspace_bytes(route, product.format, product.a.rows, product.b.rows);
  // cuBLAS documents that its handle serves cuBLASLt too.
  auto* blas = route == device::Route::Portable ? reinterpret_cast<cublasLtHandle_t>(stream.blas())
                                                : nullptr;
  device::multiply(
      route, {stream.get(), blas, stream.workspace(Stream::Purpose::copy, bytes), bytes}, product);
}

}  // namespace tilesolve::detail::gpu
