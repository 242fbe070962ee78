#pragma once

#include <cuda/std/complex>
#include <type_traits>

#include "kernels/cuda/device.cuh"
#include "kernels/number.hpp"
#include "kernels/strided.hpp"

// Arithmetic in the layout of the FP64 tensor cores. Single-precision data are widened for them.

namespace tilesolve::detail::gpu {

#if __CUDA_ARCH__ >= 800
inline constexpr bool built_for_tensor_cores = true;
#else
inline constexpr bool built_for_tensor_cores = false;
#endif

using Complex = Cartesian<double>;

/// The type in which to compute with entries of type T.
template <class T>
using Wide = std::conditional_t<is_real<T>, double, Complex>;

template <class T>
__host__ __device__ Wide<T> widen(T value, bool conjugate = false) {
  if constexpr (is_real<T>) {
    return value;
  } else {
    return {value.real(), conjugate ? -value.imag() : value.imag()};
  }
}

template <class T>
__device__ T shrink(Wide<T> value) {
  if constexpr (is_real<T>) {
    return static_cast<T>(value);
  } else {
    return from_parts<T>(value.re, value.im);
  }
}

template <class T>
Wide<T> alpha_of(const Operation& operation) {
  return widen(from_parts<T>(operation.alpha.real(), operation.alpha.imag()));
}

/// NaN unless the value is positive, finite, and not subnormal. CUDA's rsqrt takes those too, by a
/// branch across which the compiler overlaps nothing. This is its one step of third order.
__device__ inline double normal_reciprocal_root(double value) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
  const double error = fma(-value * guess, guess, 1);
  return fma(guess * error, fma(error, 0.375, 0.5), guess);
}
__device__ inline double reciprocal_root(double value) { return rsqrt(value); }
/// The quick instruction is off by two units, which would show in a residual.
__device__ inline float reciprocal_root(float value) { return __frsqrt_rn(value); }

__device__ inline double reciprocal(double value) { return 1 / value; }
__device__ inline Complex reciprocal(Complex value) {
  return widen(1.0 / cuda::std::complex<double>(value.re, value.im));
}

/// The value that lane `source` of each group of `width` has.
template <class Number>
__device__ Number from_lane(Number value, int source, int width = 32) {
  if constexpr (is_real<Number>) {
    return __shfl_sync(~0U, value, source, width);
  } else {
    return {from_lane(value.re, source, width), from_lane(value.im, source, width)};
  }
}
template <class Number>
__device__ Number from_quad(Number value, int source) {
  return from_lane(value, source, 4);
}

/// A warp's 16 x 8 block. With g = lane / 4 and q = lane % 4, a lane's at[h][e] is the entry in
/// row g + 8 h and column 2 q + e.
template <class Number>
struct Fragment {
  Number at[2][2];
};

/// A lane's share of an 8 x 8 block: rows 2 q and 2 q + 1 of column g.
template <class Number>
struct alignas(sizeof(Number) < 8 ? 8 : 16) Pair {
  Number first;
  Number second;
};

/// An 8 x 8 block in memory, in the order in which a warp reads it.
template <class Number>
struct Packed {
  Pair<Number> lanes[32];

  __device__ Pair<Number> rows_of(int row_pair, int col) const { return lanes[4 * col + row_pair]; }
};

__device__ inline int lane() { return threadIdx.x % 32; }
__device__ inline int quad() { return lane() / 4; }
__device__ inline int quad_lane() { return lane() % 4; }

/// C += A B.
/// The instructions number the inner index differently, but alike for A and B. So one block's
/// result is the next one's A as it stands, with no exchange between lanes.
__device__ inline void multiply_add(double& c00, double& c01, double& c10, double& c11, double a00,
                                    double a01, double a10, double a11, double b0, double b1) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
      : "d"(a00), "d"(a10), "d"(a01), "d"(a11), "d"(b0), "d"(b1));
#elif __CUDA_ARCH__ >= 800
  const auto eighth = [](double& c0, double& c1, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c0), "+d"(c1)
        : "d"(a), "d"(b));
  };
  eighth(c00, c01, a00, b0);
  eighth(c10, c11, a10, b0);
  eighth(c00, c01, a01, b1);
  eighth(c10, c11, a11, b1);
#else
  __trap();  // has_fp64_tensor_cores() keeps such a build from coming here
#endif
}

__device__ inline void multiply_add(Fragment<double>& c, const Fragment<double>& a,
                                    const Packed<double>& block) {
  const Pair<double> b = block.lanes[lane()];
  multiply_add(c.at[0][0], c.at[0][1], c.at[1][0], c.at[1][1], a.at[0][0], a.at[0][1], a.at[1][0],
               a.at[1][1], b.first, b.second);
}

__device__ inline void multiply_add(Fragment<Complex>& c, const Fragment<Complex>& a,
                                    const Packed<Complex>& block) {
  const auto add = [&](double Complex::*to, double Complex::*from, double first, double second) {
    multiply_add(c.at[0][0].*to, c.at[0][1].*to, c.at[1][0].*to, c.at[1][1].*to, a.at[0][0].*from,
                 a.at[0][1].*from, a.at[1][0].*from, a.at[1][1].*from, first, second);
  };
  const Pair<Complex> b = block.lanes[lane()];
  add(&Complex::re, &Complex::re, b.first.re, b.second.re);
  add(&Complex::im, &Complex::re, b.first.im, b.second.im);
  add(&Complex::re, &Complex::im, -b.first.im, -b.second.im);
  add(&Complex::im, &Complex::im, b.first.re, b.second.re);
}

/// C[n] += A B[n], for each n from `first` up to `end`. Without the tensor cores, as in single
/// precision, the lanes of a quad pass their two columns of A round.
template <class Number, int count>
__device__ void multiply_add(Fragment<Number> (&c)[count], const Fragment<Number>& a,
                             const Packed<Number>* b, int first = 0, int end = count) {
  if constexpr (built_for_tensor_cores && std::is_same_v<RealOf<Number>, double>) {
#pragma unroll
    for (int n = 0; n < count; ++n) {
      if (n >= first && n < end) multiply_add(c[n], a, b[n]);
    }
  } else {
#pragma unroll 1
    for (int turn = 0; turn < 4; ++turn) {
      const Pair<Number> rows[2]{{from_quad(a.at[0][0], turn), from_quad(a.at[0][1], turn)},
                                 {from_quad(a.at[1][0], turn), from_quad(a.at[1][1], turn)}};
#pragma unroll
      for (int entry = 0; entry < 4 * count; ++entry) {
        const int n = entry / 4;
        if (n < first || n >= end) continue;
        const Pair<Number> row = rows[entry % 2];
        const Pair<Number> column = b[n].rows_of(turn, 2 * quad_lane() + entry / 2 % 2);
        Number& sum = c[n].at[entry % 2][entry / 2 % 2];
        sum =
            minus_product(minus_product(sum, -row.first, column.first), -row.second, column.second);
      }
    }
  }
}

/// X = X inv(T) for an upper triangular T, by substitution: multiplying by an inverse, even of so
/// small a block, would lose the small backward error. The block holds the reciprocals of T's
/// diagonal, and -T above it. The lanes of a quad pass their two columns on in turn.
template <class Number>
__device__ void substitute(Fragment<Number>& x, const Packed<Number>& block) {
  const auto solve_pair = [&](Fragment<Number>& y, int pair) {
    const Number scale = block.rows_of(pair, 2 * pair).first;
    const Pair<Number> second = block.rows_of(pair, 2 * pair + 1);
#pragma unroll
    for (Number(&row)[2] : y.at) {
      row[0] = row[0] * scale;
      row[1] = (row[1] + row[0] * second.first) * second.second;
    }
  };
  const int q = quad_lane();
#pragma unroll
  for (int turn = 0; turn < 3; ++turn) {
    const Pair<Number> left = block.rows_of(turn, 2 * q);
    const Pair<Number> right = block.rows_of(turn, 2 * q + 1);
    // All four are fetched before any is used, so that their latencies overlap.
    Fragment<Number> passed{{{from_quad(x.at[0][0], turn), from_quad(x.at[0][1], turn)},
                             {from_quad(x.at[1][0], turn), from_quad(x.at[1][1], turn)}}};
    solve_pair(passed, turn);
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const Number first = passed.at[h][0];
      const Number second = passed.at[h][1];
      const Number new_left = x.at[h][0] + first * left.first + second * left.second;
      const Number new_right = x.at[h][1] + first * right.first + second * right.second;
      x.at[h][0] = q > turn ? new_left : x.at[h][0];
      x.at[h][1] = q > turn ? new_right : x.at[h][1];
    }
  }
  solve_pair(x, q);
}

/// Walks a warp's fragments from left to right. Entries past an edge read as zero.
template <class T>
class Cursor {
 public:
  __device__ Cursor(const Strided<T>& a, Index top, int left)
      : rows_{&a(top + quad(), left + 2 * quad_lane()),
              &a(top + quad() + 8, left + 2 * quad_lane())},
        stride_(a.col_stride),
        remaining_{top + quad() < a.rows ? a.cols - left - 2 * quad_lane() : 0,
                   top + quad() + 8 < a.rows ? a.cols - left - 2 * quad_lane() : 0} {}

  /// Calls `visit(h, e, entry)` for this lane's entries of the next fragment.
  template <class Visitor>
  __device__ void next(Visitor visit) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      // Or the compiler would work each address out afresh, which costs more than the arithmetic.
      asm("" : "+l"(rows_[h]));
      __builtin_assume(__isGlobal(rows_[h]));
      if (remaining_[h] > passed_) visit(h, 0, rows_[h][0]);
      if (remaining_[h] > passed_ + 1) visit(h, 1, rows_[h][stride_]);
      rows_[h] += 8 * stride_;
    }
    passed_ += 8;
  }

  __device__ Fragment<T> load() {
    Fragment<T> block{};
    next([&](int h, int e, const T& entry) { block.at[h][e] = entry; });
    return block;
  }

  __device__ void store(const Fragment<Wide<T>>& block) {
    next([&](int h, int e, T& entry) { entry = shrink<T>(block.at[h][e]); });
  }

 private:
  T* rows_[2];
  Index stride_;
  int remaining_[2];
  int passed_ = 0;
};

}  // namespace tilesolve::detail::gpu
