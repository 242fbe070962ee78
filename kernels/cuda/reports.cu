#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

// None of these uses atomics, so their results are the same from run to run.

namespace tilesolve::detail::gpu {
namespace {

constexpr int report_threads = 256;

// Merges the reports of all threads, and has the first thread return the whole.
__device__ Report merged_over_block(const Report& mine) {
  __shared__ alignas(Report) std::byte storage[report_threads * sizeof(Report)];
  auto* reports = reinterpret_cast<Report*>(storage);
  reports[threadIdx.x] = mine;
  for (unsigned half = report_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) reports[threadIdx.x].merge(reports[threadIdx.x + half]);
  }
  return reports[threadIdx.x];
}

__device__ void deliver(const Report& mine, Report* report) {
  const Report whole = merged_over_block(mine);
  if (threadIdx.x == 0) report->merge(whole);
}

template <class T>
__global__ void max_abs_kernel(Part part, View a, Report* partial) {
  Report mine;
  for (Index j = blockIdx.x; j < a.cols; j += gridDim.x) {
    for (Index i = threadIdx.x; i < a.rows; i += blockDim.x) {
      if (in_part(part, a, i, j))
        mine.merge({.largest = magnitude(hermitian_entry<T>(part, a, i, j))});
    }
  }
  const Report whole = merged_over_block(mine);
  if (threadIdx.x == 0) partial[blockIdx.x] = whole;
}

__global__ void merge_kernel(const Report* partial, unsigned count, Report* report) {
  Report mine;
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) mine.merge(partial[i]);
  deliver(mine, report);
}

template <class T>
__global__ void scan_diagonal_kernel(View a, Report* report) {
  Report mine;
  for (Index i = threadIdx.x; i < a.rows; i += blockDim.x) {
    const double size = magnitude(entry_at<T>(a, i, i));
    const bool good = size > 0 && isfinite(size);
    mine.merge({good ? Report::none : a.first_row + i, cuda::std::real(at<T>(a, i, i))});
  }
  deliver(mine, report);
}

template <class T>
__global__ void check_pivots_kernel(View factor, const int* info, Report* report) {
  Report mine;
  for (Index i = threadIdx.x; i < factor.rows; i += blockDim.x) {
    const double root = cuda::std::real(at<T>(factor, i, i));
    const bool good = root > 0 && isfinite(root) && (info == nullptr || i + 1 != *info);
    mine.merge({good ? Report::none : factor.first_row + i, 2 * log(root)});
  }
  deliver(mine, report);
}

}  // namespace

void max_abs(Stream& stream, Part part, const View& a, Report* report) {
  const unsigned blocks = blocks_for(stream, a.cols);
  auto* partial =
      reinterpret_cast<Report*>(stream.workspace(Stream::Purpose::copy, blocks * sizeof(Report)));
  with_device_type(a.precision(), [&]<class T>() {
    launch(max_abs_kernel<T>, stream, blocks, report_threads, part, a, partial);
  });
  launch(merge_kernel, stream, 1, report_threads, partial, blocks, report);
}

void scan_diagonal(Stream& stream, const View& a, Report* report) {
  with_device_type(a.precision(), [&]<class T>() {
    launch(scan_diagonal_kernel<T>, stream, 1, report_threads, a, report);
  });
}

void check_pivots(Stream& stream, const View& factor, const int* info, Report* report) {
  with_device_type(factor.precision(), [&]<class T>() {
    launch(check_pivots_kernel<T>, stream, 1, report_threads, factor, info, report);
  });
}

}  // namespace tilesolve::detail::gpu
