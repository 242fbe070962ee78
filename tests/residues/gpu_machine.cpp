#include <array>
#include <memory>
#include <vector>

#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/status.hpp"
#include "tests/residues/support.hpp"

namespace tilesolve::detail::residues::tests {
namespace {

using gpu::check;

/// Runs each product on two streams at once, one on each half of C's columns where it can.
class Gpu : public Machine {
 public:
  explicit Gpu(device::Route route) : route_(route) {
    check(cublasLtCreate(&blas_), "making a handle");
    for (cudaStream_t& stream : streams_) check(cudaStreamCreate(&stream), "making a stream");
  }

  ~Gpu() override {
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
    cublasLtDestroy(blas_);
  }

 private:
  std::byte* allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating");
    allocations_.emplace_back(memory, cudaFree);
    return static_cast<std::byte*>(memory);
  }

  std::byte* copy_in(const void* data, std::size_t bytes) override {
    std::byte* copy = allocate(bytes);
    check(cudaMemcpy(copy, data, bytes, cudaMemcpyHostToDevice), "copying");
    return copy;
  }

  void finish(void* result, const std::byte* copy, std::size_t bytes) override {
    check(cudaDeviceSynchronize(), "running");
    check(cudaMemcpy(result, copy, bytes, cudaMemcpyDeviceToHost), "copying");
    allocations_.clear();
  }

  void run(const Format& format, const Factor& x, const Records& records,
           const InnerScaling& scaling) override {
    device::convert(streams_[0], format, x, records, scaling);
  }

  void run(const Product& product) override {
    std::array halves{product, product};
    const Index cut = product.fill == Fill::Full ? product.b.rows / 2 : 0;
    const Index entry_bytes =
        product.format.parts() * (is_single(product.format.precision) ? 4 : 8);
    halves[0].b = product.b.range(0, cut);
    halves[1].b = product.b.range(cut, product.b.rows - cut);
    halves[1].c = static_cast<std::byte*>(product.c) + cut * product.ldc * entry_bytes;

    std::array<device::Resources, 2> resources;
    for (int i = 0; i < 2; ++i) {
      const std::size_t bytes =
          device::workspace_bytes(route_, product.format, product.a.rows, halves[i].b.rows);
      resources[i] = {streams_[i], blas_, allocate(bytes), bytes};
      check(cudaMemset(resources[i].workspace, 0xff, bytes), "spoiling a workspace");
    }
    for (int i = 0; i < 2; ++i) device::multiply(route_, resources[i], halves[i]);
  }

  device::Route route_;
  cublasLtHandle_t blas_ = nullptr;
  std::array<cudaStream_t, 2> streams_{};
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> allocations_;
};

}  // namespace

std::unique_ptr<Machine> make_gpu(Where where) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    if (is_gpu_required()) ADD_FAILURE() << "no GPU";
    return nullptr;
  }
  if (where == Where::Portable) return std::make_unique<Gpu>(device::Route::Portable);
  if (device::fastest_route() != device::Route::Fused) return nullptr;
  return std::make_unique<Gpu>(device::Route::Fused);
}

}  // namespace tilesolve::detail::residues::tests
