#include "kernels/cuda/residues/routes.hpp"
#include "kernels/residues/reduction.hpp"
#include "kernels/residues/scaling.hpp"

namespace tilesolve::detail::residues::device {
namespace {

// A thread block takes so many whole columns of both factors: few enough to fill the GPU at a depth
// of 1024, and enough that a transposed factor is read in whole sectors.
constexpr int block_cols = 8;
constexpr int threads = 1024;
constexpr int col_threads = threads / block_cols;

template <class K>
__device__ void fold_columns(const Factor& factor, Index depth, int* largest) {
  const bool is_plain = factor.op == Op::NoTrans;
  const int col = is_plain ? threadIdx.x / col_threads : threadIdx.x % block_cols;
  const int rank = is_plain ? threadIdx.x % col_threads : threadIdx.x / block_cols;
  const Index inner = Index{blockIdx.x} * block_cols + col;
  if (inner >= depth) return;

  constexpr int batch = 8;  // loads in flight
  int exponent = Magnitude::of_zero;
  for (Index first = rank; first < factor.rows; first += batch * col_threads) {
    typename K::Element entries[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      entries[i] = entry_of<K>(factor, min(first + i * col_threads, factor.rows - 1), inner);
    }
#pragma unroll
    for (const auto& entry : entries) {
#pragma unroll
      for (int part = 0; part < K::parts; ++part) exponent = larger_exponent(exponent, entry[part]);
    }
  }
  atomicMax(&largest[col], exponent);
}

template <class K>
__global__ void __launch_bounds__(threads)
    balance_kernel(Factor a, Factor b, Index depth, int* exponents) {
  __shared__ int largest_in_a[block_cols];
  __shared__ int largest_in_b[block_cols];
  const int col = threadIdx.x;
  if (col < block_cols) largest_in_a[col] = largest_in_b[col] = Magnitude::of_zero;
  __syncthreads();
  fold_columns<K>(a, depth, largest_in_a);
  fold_columns<K>(b, depth, largest_in_b);
  __syncthreads();
  const Index inner = Index{blockIdx.x} * block_cols + col;
  if (col < block_cols && inner < depth) {
    exponents[inner] = balancing_exponent(largest_in_a[col], largest_in_b[col]);
  }
}

}  // namespace

void balance(cudaStream_t stream, const Format& format, const Factor& a, const Factor& b,
             int* exponents) {
  validate(format, a);
  validate(format, b);
  if (format.depth == 0) return;
  with_kind(format, [&]<class K>() {
    using AnyWidth = Kind<typename K::Real, K::parts, 4>;
    balance_kernel<AnyWidth><<<pieces_of(format.depth, block_cols), threads, 0, stream>>>(
        a, b, format.depth, exponents);
  });
  check(cudaGetLastError(), "balancing two factors");
}

}  // namespace tilesolve::detail::residues::device
