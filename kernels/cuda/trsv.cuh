#pragma once

#include "kernels/cuda/fragment.cuh"

// Forward substitution for one vector, as a data flow within one launch. Thread blocks draw strips
// of 64 rows in order, and wait for the unknowns of the strips above, which running blocks have
// drawn; so this cannot deadlock. The time is all latency. So readers poll each unknown itself.

namespace tilesolve::detail::gpu {

/// A number that one thread block passes to others. It begins as zero bits.
template <class Number>
class Unknown {
 public:
  __device__ void publish(Number value) {
    bits_[0] = encoded(real_part(value));
    if constexpr (!is_real<Number>) bits_[1] = encoded(imaginary_part(value));
  }
  __device__ Number await() const {
    if constexpr (is_real<Number>) {
      return await(0);
    } else {
      return {await(0), await(1)};
    }
  }

 private:
  // Inverted, so that zero stands for a NaN, and for another than the one that is ever sent.
  __device__ static long long encoded(double value) {
    return ~(isnan(value) ? 0x7ff8000000000000LL : __double_as_longlong(value));
  }
  __device__ double await(int part) const {
    long long bits = 0;
    while (bits == 0) bits = bits_[part];
    return __longlong_as_double(~bits);
  }

  volatile long long bits_[sizeof(Number) / sizeof(double)];
};

/// One block's rows of L x = b.
template <class T>
class VectorStrip {
  using Number = Wide<T>;

 public:
  static constexpr int side = 64;
  static constexpr int threads = 4 * side;

  __device__ VectorStrip(const Strided<T>& l, bool conjugates, Diagonal diagonal,
                         Unknown<Number>* unknowns, int strip)
      : l_(l),
        conjugates_(conjugates),
        diagonal_(diagonal),
        unknowns_(unknowns),
        top_(strip * side) {}

  /// Takes b's entries from `given(row)`, and calls `found(row, value)` with x's.
  template <class Given, class Found>
  __device__ void run(Given given, Found found) const {
    __shared__ Shared shared;
    load_square(shared);
    const Number start = exists(row()) && quad_lane() == 0 ? given(top_ + row()) : Number{};
    const Number earlier = sum_over_earlier_unknowns(shared);
    if (quad_lane() == 0) shared.residuals[row()] = start - earlier;
    __syncthreads();
    if (threadIdx.x < 32) substitute(shared, found);
  }

 private:
  static constexpr int share = side / 4;

  struct Shared {
    /// Packed by columns, with the reciprocals of its diagonal.
    Number triangle[side * (side + 1) / 2];
    Number earlier[2][side];
    Number residuals[side];

    __device__ Number* column(int j) { return triangle + j * side - j * (j + 1) / 2; }
  };

  // Four threads share a row.
  __device__ static int row() { return threadIdx.x / 4; }
  __device__ static int column(int k) { return 4 * k + quad_lane(); }
  __device__ bool exists(int row) const { return top_ + row < l_.cols; }

  __device__ Number scale_of(int i) const {
    if (!exists(i) || diagonal_ == Diagonal::ones) return 1;
    const Number entry = widen(l_(top_ + i, top_ + i), conjugates_);
    if (diagonal_ == Diagonal::plain) return reciprocal(entry);
    return diagonal_ == Diagonal::real ? 1 / real_part(entry) : real_part(entry);
  }

  __device__ void load_square(Shared& shared) const {
    T entries[share];
#pragma unroll
    for (int k = 0; k < share; ++k)
      entries[k] = exists(row()) && column(k) < row() ? l_(top_ + row(), top_ + column(k)) : T(0);
    if (threadIdx.x < side) shared.column(threadIdx.x)[threadIdx.x] = scale_of(threadIdx.x);
#pragma unroll
    for (int k = 0; k < share; ++k) {
      if (column(k) < row()) shared.column(column(k))[row()] = widen(entries[k], conjugates_);
    }
  }

  // Each square is loaded while its unknowns are still on their way.
  __device__ Number sum_over_earlier_unknowns(Shared& shared) const {
    Number sums[2]{};
    for (int left = 0; left < top_; left += side) {
      T entries[share];
#pragma unroll
      for (int k = 0; k < share; ++k)
        entries[k] = exists(row()) ? l_(top_ + row(), left + column(k)) : T(0);
      Number* x = shared.earlier[left / side % 2];
      if (threadIdx.x < side) x[threadIdx.x] = unknowns_[left + threadIdx.x].await();
      __syncthreads();
#pragma unroll
      for (int k = 0; k < share; ++k)
        sums[k % 2] = sums[k % 2] + widen(entries[k], conjugates_) * x[column(k)];
    }
    const Number sum = sums[0] + sums[1];
    return (from_quad(sum, 0) + from_quad(sum, 1)) + (from_quad(sum, 2) + from_quad(sum, 3));
  }

  // One warp, with two rows in each lane.
  template <class Found>
  __device__ void substitute(Shared& shared, Found found) const {
    Number x[2]{shared.residuals[lane()], shared.residuals[32 + lane()]};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int i = 32 * half + lane();
      const Number scale = shared.column(i)[i];
#pragma unroll
      for (int j = 0; j < 32; ++j) {
        const Number* entries = shared.column(32 * half + j);
        const Number unknown = from_lane(x[half] * scale, j);
        const Number updated = minus_product(x[half], entries[i], unknown);
        x[half] = lane() > j ? updated : x[half];
        if (half == 0) x[1] = minus_product(x[1], entries[32 + lane()], unknown);
      }
      x[half] = x[half] * scale;
      if (exists(i)) unknowns_[top_ + i].publish(x[half]);
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (exists(32 * half + lane())) found(top_ + 32 * half + lane(), x[half]);
    }
  }

  Strided<T> l_;
  bool conjugates_;
  Diagonal diagonal_;
  Unknown<Number>* unknowns_;
  int top_;
};

}  // namespace tilesolve::detail::gpu
