#pragma once

#include <cmath>
#include <limits>

#include "kernels/entry.hpp"

// Arithmetic that reads the same for real and complex numbers, on the host and the GPU.

namespace tilesolve::detail {

/// A complex number without the standard type's care for infinities, which costs a branch in every
/// product.
template <class R>
struct alignas(2 * sizeof(R)) Cartesian {
  using value_type = R;

  R re;
  R im;

  Cartesian() = default;
  constexpr Cartesian(R real, R imag = 0) : re(real), im(imag) {}  // NOLINT(*-explicit-*)

  [[nodiscard]] constexpr R real() const { return re; }
  [[nodiscard]] constexpr R imag() const { return im; }

  friend constexpr Cartesian operator+(Cartesian a, Cartesian b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend constexpr Cartesian operator-(Cartesian a, Cartesian b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend constexpr Cartesian operator-(Cartesian a) { return {-a.re, -a.im}; }
  friend constexpr Cartesian operator*(Cartesian a, R b) { return {a.re * b, a.im * b}; }
  friend constexpr Cartesian operator/(Cartesian a, R b) { return {a.re / b, a.im / b}; }
  friend constexpr Cartesian operator*(Cartesian a, Cartesian b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

template <class T>
constexpr auto real_part(T value) {
  if constexpr (is_real<T>) {
    return value;
  } else {
    return value.real();
  }
}

template <class T>
using RealOf = decltype(real_part(T{}));

template <class T>
constexpr RealOf<T> imaginary_part([[maybe_unused]] T value) {
  if constexpr (is_real<T>) {
    return 0;
  } else {
    return value.imag();
  }
}

/// In another precision.
template <class To, class From>
constexpr To converted(From value) {
  if constexpr (is_real<To>) {
    return static_cast<To>(value);
  } else {
    return {static_cast<RealOf<To>>(value.real()), static_cast<RealOf<To>>(value.imag())};
  }
}

/// sum - a b, in a form that compiles to fused operations alone.
template <class T>
constexpr T minus_product(T sum, T a, T b) {
  if constexpr (is_real<T>) {
    return sum - a * b;
  } else {
    return {sum.real() - a.real() * b.real() + a.imag() * b.imag(),
            sum.imag() - a.real() * b.imag() - a.imag() * b.real()};
  }
}

/// |re| + |im|, which bounds the magnitude and is cheaper.
template <class T>
TILESOLVE_HOST_DEVICE RealOf<T> taxicab(T value) {
  if constexpr (is_real<T>) {
    return std::fabs(value);
  } else {
    return std::fabs(value.real()) + std::fabs(value.imag());
  }
}

template <class T>
constexpr RealOf<T> squared_magnitude(T value) {
  if constexpr (is_real<T>) {
    return value * value;
  } else {
    return value.real() * value.real() + value.imag() * value.imag();
  }
}

template <class T>
TILESOLVE_HOST_DEVICE double magnitude_of(T value) {
  return magnitude(to_entry(value));
}

template <class T>
TILESOLVE_HOST_DEVICE T quotient(T a, T b) {
  if constexpr (is_real<T>) {
    return a / b;
  } else {
    const RealOf<T> size = taxicab(b);  // or the square below might overflow
    const T direction = b / size;
    return a * conjugate(direction) / squared_magnitude(direction) / size;
  }
}

template <class T>
TILESOLVE_HOST_DEVICE bool is_finite(T value) {
  return std::isfinite(real_part(value)) && std::isfinite(imaginary_part(value));
}

template <class T>
TILESOLVE_HOST_DEVICE T not_a_number() {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  return from_parts<T>(nan, nan);
}

}  // namespace tilesolve::detail
