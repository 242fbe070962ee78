#include "kernels/cuda/vendor_panels.hpp"

#include <array>
#include <vector>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {
namespace {

cudaDataType type_of(const View& view) {
  return std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}.at(
      static_cast<std::size_t>(view.precision()));
}

// What cuSOLVER asks for, with a place for its `info`. The factors' diagonal tells the same.
class SolverSpace {
 public:
  SolverSpace(Stream& stream, std::size_t device_bytes, std::size_t host_bytes)
      : host(host_bytes), stream_(stream) {
    const Index offset = round_up(static_cast<Index>(device_bytes), 16);
    device = stream.workspace(Stream::Purpose::copy, offset + sizeof(int));
    info = reinterpret_cast<int*>(device + offset);
  }
  SolverSpace(const SolverSpace&) = delete;
  SolverSpace& operator=(const SolverSpace&) = delete;
  ~SolverSpace() {
    if (!host.empty()) cudaStreamSynchronize(stream_.get());
  }

  std::vector<std::byte> host;
  std::byte* device;
  int* info;

 private:
  Stream& stream_;
};

}  // namespace

void cusolver_getrf(Stream& stream, const LuPanel& panel) {
  const View& a = panel.a;
  const cudaDataType type = type_of(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(stream.solver(), nullptr, a.rows, a.cols, type, a.data, a.ld,
                                    type, &device_bytes, &host_bytes),
        "sizing getrf's workspace");
  SolverSpace space(stream, device_bytes, host_bytes);
  auto* pivots = panel.ipiv == nullptr ? nullptr
                                       : reinterpret_cast<Index*>(stream.workspace(
                                             Stream::Purpose::packing, a.cols * sizeof(Index)));
  check(cusolverDnXgetrf(stream.solver(), nullptr, a.rows, a.cols, type, a.data, a.ld, pivots, type,
                         space.device, device_bytes, space.host.data(), host_bytes, space.info),
        "getrf");
  if (pivots != nullptr) adopt_pivots(stream, pivots, panel);
}

void cusolver_geqrf(Stream& stream, const QrPanel& panel) {
  const View& a = panel.a;
  const cudaDataType type = type_of(a);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgeqrf_bufferSize(stream.solver(), nullptr, a.rows, a.cols, type, a.data, a.ld,
                                    type, panel.tau.data, type, &device_bytes, &host_bytes),
        "sizing geqrf's workspace");
  SolverSpace space(stream, device_bytes, host_bytes);
  check(cusolverDnXgeqrf(stream.solver(), nullptr, a.rows, a.cols, type, a.data, a.ld, type,
                         panel.tau.data, type, space.device, device_bytes, space.host.data(),
                         host_bytes, space.info),
        "geqrf");
}

}  // namespace tilesolve::detail::gpu
