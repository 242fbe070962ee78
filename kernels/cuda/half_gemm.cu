#include <cuda_fp16.h>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "kernels/tuning.hpp"
#include "tiles/core/tiled_matrix.hpp"

// C = alpha A B^H + beta C as one real product of half-precision copies, summed in single
// precision. Each term of the product puts another copy of A and of B beside the last:
//
//   with two halves:    (A_lo, A_hi, A_hi) times (B_hi, B_lo, B_hi)
//   on complex data:    (A, -i A) times (Re B, Im B), where A and C count as twice as many real
//   rows

namespace tilesolve::detail::gpu {
namespace {

// Lifts small entries clear of half precision's subnormal range, and keeps 2 under its largest.
constexpr float lift = 0x1p14F;
constexpr int threads = 256;

struct Copies {
  __half* data;
  Index ld;
  int terms;
  int low_term;  // the one that takes what rounding left over

  __device__ void put(Index row, Index col, Index depth, float value) const {
    const __half high = __float2half_rn(value * lift);
    for (int term = 0; term < terms; ++term) {
      data[row + (term * depth + col) * ld] =
          term == low_term ? __float2half_rn(value * lift - __half2float(high)) : high;
    }
  }
};

template <class T, bool is_left>
__global__ void round_kernel(View x, Copies copies) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i >= x.rows) return;
  constexpr int batch = 8;  // loads in flight
  for (Index first = Index{blockIdx.y} * batch; first < x.cols; first += Index{gridDim.y} * batch) {
    T values[batch];
#pragma unroll
    for (int j = 0; j < batch; ++j) values[j] = at<T>(x, i, min(first + j, x.cols - 1));
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      const Index col = first + j;
      if (col >= x.cols) break;
      if constexpr (is_real<T>) {
        copies.put(i, col, x.cols, values[j]);
      } else if constexpr (is_left) {
        copies.put(2 * i, 2 * col, 2 * x.cols, values[j].real());
        copies.put(2 * i + 1, 2 * col, 2 * x.cols, values[j].imag());
        copies.put(2 * i, 2 * col + 1, 2 * x.cols, values[j].imag());
        copies.put(2 * i + 1, 2 * col + 1, 2 * x.cols, -values[j].real());
      } else {
        copies.put(i, 2 * col, 2 * x.cols, values[j].real());
        copies.put(i, 2 * col + 1, 2 * x.cols, values[j].imag());
      }
    }
  }
}

template <bool is_left>
void round_to_halves(Stream& stream, const View& x, const Copies& copies) {
  const dim3 blocks(ceil_div(x.rows, threads), std::min<Index>(ceil_div(x.cols, 8), 1024));
  launch(is_complex(x.precision()) ? round_kernel<cuda::std::complex<float>, is_left>
                                   : round_kernel<float, is_left>,
         stream, blocks, threads, x, copies);
}

void multiply_in_two_parts(Stream& stream, Operation operation, const View& a, const View& b,
                           const View& c) {
  const Index longest = std::max({c.rows, c.cols, a.cols});
  const Index cut = round_up(longest / 2, 256);
  const Index rest = longest - cut;
  if (longest == c.rows) {
    half_gemm(stream, operation, a.block(0, 0, cut, a.cols), b, c.block(0, 0, cut, c.cols));
    half_gemm(stream, operation, a.block(cut, 0, rest, a.cols), b, c.block(cut, 0, rest, c.cols));
  } else if (longest == c.cols) {
    half_gemm(stream, operation, a, b.block(0, 0, cut, b.cols), c.block(0, 0, c.rows, cut));
    half_gemm(stream, operation, a, b.block(cut, 0, rest, b.cols), c.block(0, cut, c.rows, rest));
  } else {
    half_gemm(stream, operation, a.block(0, 0, a.rows, cut), b.block(0, 0, b.rows, cut), c);
    operation.beta = 1;
    half_gemm(stream, operation, a.block(0, cut, a.rows, rest), b.block(0, cut, b.rows, rest), c);
  }
}

}  // namespace

void half_gemm(Stream& stream, const Operation& operation, const View& a, const View& b,
               const View& c) {
  const int parts = is_complex(c.precision()) ? 2 : 1;
  const int terms = operation.rounding == InputRounding::TwoHalves ? 3 : 1;
  const Index rows = parts * c.rows;
  const Index depth = terms * parts * a.cols;
  const Index left_ld = round_up(rows, 64);
  const Index right_ld = round_up(c.cols, 64);
  const std::size_t bytes = (left_ld + right_ld) * depth * sizeof(__half);
  if (bytes > tuning::half_gemm_workspace_bytes)
    return multiply_in_two_parts(stream, operation, a, b, c);

  auto* left = reinterpret_cast<__half*>(stream.workspace(Stream::Purpose::copy, bytes));
  __half* right = left + left_ld * depth;
  round_to_halves<true>(stream, a, {left, left_ld, terms, terms == 1 ? -1 : 0});
  round_to_halves<false>(stream, b, {right, right_ld, terms, terms == 1 ? -1 : 1});
  const auto alpha = static_cast<float>(operation.alpha.real()) / lift / lift;
  const auto beta = static_cast<float>(operation.beta.real());
  check(cublasGemmEx_64(stream.blas(), CUBLAS_OP_N, CUBLAS_OP_T, rows, c.cols, depth, &alpha, left,
                        CUDA_R_16F, left_ld, right, CUDA_R_16F, right_ld, &beta, c.data, CUDA_R_32F,
                        parts * c.ld, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "gemm in half precision");
}

}  // namespace tilesolve::detail::gpu
