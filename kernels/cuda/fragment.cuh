#pragma once

#include <cuda/std/complex>
#include <type_traits>

#include "kernels/cuda/device.cuh"

// Arithmetic for the FP64 tensor cores. Single-precision data are widened to double for them.

namespace tilesolve::detail::gpu {

/// Without the standard type's care for infinities, which costs a branch in every product.
struct Complex {
  double re;
  double im;
};

__device__ inline Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
__device__ inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
__device__ inline Complex operator-(Complex a) { return {-a.re, -a.im}; }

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

__device__ inline double reciprocal(double value) { return 1 / value; }
__device__ inline Complex reciprocal(Complex value) {
  return widen(1.0 / cuda::std::complex<double>(value.re, value.im));
}

/// The value that lane `source` of each group of four has.
__device__ inline double from_quad(double value, int source) {
  return __shfl_sync(~0U, value, source, 4);
}
__device__ inline Complex from_quad(Complex value, int source) {
  return {from_quad(value.re, source), from_quad(value.im, source)};
}

/// A warp's 16 x 8 block. With g = lane / 4 and q = lane % 4, a lane's at[h][e] is the entry in
/// row g + 8 h and column 2 q + e.
template <class Number>
struct Fragment {
  Number at[2][2];
};

/// C += A B for an 8 x 8 block B, of which a lane has b[e] in row 2 q + e and column g.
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

__device__ inline void multiply_add(Fragment<double>& c, const Fragment<double>& a, double b0,
                                    double b1) {
  multiply_add(c.at[0][0], c.at[0][1], c.at[1][0], c.at[1][1], a.at[0][0], a.at[0][1], a.at[1][0],
               a.at[1][1], b0, b1);
}

__device__ inline void multiply_add(Fragment<Complex>& c, const Fragment<Complex>& a, Complex b0,
                                    Complex b1) {
  const auto add = [&](double Complex::*to, double Complex::*from, double first, double second) {
    multiply_add(c.at[0][0].*to, c.at[0][1].*to, c.at[1][0].*to, c.at[1][1].*to, a.at[0][0].*from,
                 a.at[0][1].*from, a.at[1][0].*from, a.at[1][1].*from, first, second);
  };
  add(&Complex::re, &Complex::re, b0.re, b1.re);
  add(&Complex::im, &Complex::re, b0.im, b1.im);
  add(&Complex::re, &Complex::im, -b0.im, -b1.im);
  add(&Complex::im, &Complex::im, b0.re, b1.re);
}

/// Calls `visit(h, e)` for the four entries of a fragment.
template <class Visitor>
__device__ void for_each_entry(Visitor visit) {
  visit(0, 0);
  visit(0, 1);
  visit(1, 0);
  visit(1, 1);
}

}  // namespace tilesolve::detail::gpu
