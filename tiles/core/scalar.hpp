#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>

#include "tilesolve/types.hpp"

namespace tilesolve::detail {

/// Holds alpha or beta of any precision.
using Scalar = std::complex<double>;

template <Element T>
using Real = decltype(std::real(T{}));

/// Calls `function.operator()<T>()` with the element type of `precision`.
template <class Function>
decltype(auto) with_element_type(Precision precision, Function&& function) {
  switch (precision) {
    case Precision::Single:
      return function.template operator()<float>();
    case Precision::Double:
      return function.template operator()<double>();
    case Precision::ComplexSingle:
      return function.template operator()<std::complex<float>>();
    default:
      return function.template operator()<std::complex<double>>();
  }
}

constexpr bool is_single(Precision precision) {
  return precision == Precision::Single || precision == Precision::ComplexSingle;
}

constexpr std::size_t element_bytes(Precision precision) {
  return (is_single(precision) ? sizeof(float) : sizeof(double)) * (is_complex(precision) ? 2 : 1);
}

constexpr double unit_roundoff(Precision precision) {
  return is_single(precision) ? 0x1p-24 : 0x1p-53;
}

/// The power of two that brings a magnitude into [1, 2), or as near as is safe. 1 for zero.
constexpr double scale_for(double magnitude) {
  if (magnitude == 0) return 1;
  const int exponent = std::ilogb(magnitude);
  return std::ldexp(1.0, exponent < -1022 ? 1022 : exponent > 1022 ? -1022 : -exponent);
}

/// LAPACK's letter.
constexpr char letter_of(Precision precision) { return "sdcz"[static_cast<int>(precision)]; }

template <Element T>
T narrow(Scalar value) {
  if constexpr (is_complex(precision_of<T>)) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// Unlike std::conj, it keeps a real number real, and takes the kernels' complex types.
template <std::floating_point T>
constexpr T conjugate(T value, bool /*really*/ = true) {
  return value;
}
template <class T, class = decltype(T{}.imag())>
constexpr T conjugate(T value, bool really = true) {
  return {value.real(), really ? -value.imag() : value.imag()};
}

/// Of four routines in the order s, d, c, z, the one for T.
template <Element T, class S, class D, class C, class Z>
constexpr auto routine_for(S s, D d, C c, Z z) {
  if constexpr (precision_of<T> == Precision::Single) {
    return s;
  } else if constexpr (precision_of<T> == Precision::Double) {
    return d;
  } else if constexpr (precision_of<T> == Precision::ComplexSingle) {
    return c;
  } else {
    return z;
  }
}

}  // namespace tilesolve::detail
