#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

// None of these uses atomics, so their results are the same from run to run.

namespace tilesolve::detail::gpu {
namespace {

constexpr int report_threads = 256;
constexpr int sum_side = 16;

// A Hermitian matrix's diagonal counts as real, as in LAPACK.
template <class T>
__device__ double magnitude(Part part, const View& a, Index i, Index j) {
  const T value = at<T>(a, i, j);
  if (is_real<T> || (part != Part::Full && i == j)) return fabs(cuda::std::real(value));
  return hypot(static_cast<double>(cuda::std::real(value)),
               static_cast<double>(cuda::std::imag(value)));
}

// Merges every thread's findings, and has the first thread return the whole.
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

// A block sums sum_side rows of op(A). Neighbouring threads read down a stored column either way.
template <class T>
__global__ void abs_row_sums_kernel(Part part, View a, double* sums) {
  __shared__ double partial[sum_side][sum_side + 1];
  const bool transposed = a.op != Op::NoTrans;
  const int row_in_block = transposed ? threadIdx.y : threadIdx.x;
  const int share = transposed ? threadIdx.x : threadIdx.y;
  const Index row = Index{blockIdx.x} * sum_side + row_in_block;
  const bool active = row < (transposed ? a.cols : a.rows);

  double sum = 0;
  for (Index col = share; active && col < (transposed ? a.rows : a.cols); col += sum_side) {
    const bool mirrored = transposed || !contains(part, row, col);
    sum += mirrored ? magnitude<T>(part, a, col, row) : magnitude<T>(part, a, row, col);
  }
  partial[row_in_block][share] = sum;
  __syncthreads();
  if (!active || share != 0) return;
  for (int other = 1; other < sum_side; ++other) sum += partial[row_in_block][other];
  sums[row] += sum;
}

template <class T>
__global__ void max_abs_kernel(Part part, View a, Report* partial) {
  Report mine;
  for (Index j = blockIdx.x; j < a.cols; j += gridDim.x) {
    for (Index i = threadIdx.x; i < a.rows; i += blockDim.x) {
      if (in_part(part, a, i, j)) mine.merge({.largest = magnitude<T>(part, a, i, j)});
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
    const double size = magnitude<T>(Part::Full, a, i, i);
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

void abs_row_sums(Stream& stream, Part part, const View& a, double* sums) {
  const auto blocks = static_cast<unsigned>(ceil_div(a.op_rows(), sum_side));
  with_device_type(a.precision, [&]<class T>() {
    launch(abs_row_sums_kernel<T>, stream, blocks, dim3(sum_side, sum_side), part, a, sums);
  });
}

void max_abs(Stream& stream, Part part, const View& a, Report* report) {
  const unsigned blocks = blocks_for(stream, a.cols);
  auto* partial =
      reinterpret_cast<Report*>(stream.workspace(Stream::Purpose::copy, blocks * sizeof(Report)));
  with_device_type(a.precision, [&]<class T>() {
    launch(max_abs_kernel<T>, stream, blocks, report_threads, part, a, partial);
  });
  launch(merge_kernel, stream, 1, report_threads, partial, blocks, report);
}

void scan_diagonal(Stream& stream, const View& a, Report* report) {
  with_device_type(a.precision, [&]<class T>() {
    launch(scan_diagonal_kernel<T>, stream, 1, report_threads, a, report);
  });
}

void check_pivots(Stream& stream, const View& factor, const int* info, Report* report) {
  with_device_type(factor.precision, [&]<class T>() {
    launch(check_pivots_kernel<T>, stream, 1, report_threads, factor, info, report);
  });
}

}  // namespace tilesolve::detail::gpu
