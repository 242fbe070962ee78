#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

// A problem whose answers are known in closed form, so that no LAPACK need be loaded to check them.
// A(i, j) = r^(i - j) on and under the diagonal: the covariance of an autoregressive process.

namespace tilesolve::testing {

using Complex = std::complex<double>;
using ElementTypes = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;

template <class T>
struct Known {
  static constexpr Complex r = std::is_floating_point_v<T> ? Complex(0.5) : Complex(0.3, 0.4);
  static constexpr double variance = 0.75;  // 1 - |r|^2

  int n;

  /// These three give entries on and under the diagonal.
  static Complex matrix(int i, int j) { return std::pow(r, i - j); }
  static Complex factor(int i, int j) { return matrix(i, j) * (j == 0 ? 1 : std::sqrt(variance)); }
  [[nodiscard]] Complex inverse(int i, int j) const {
    if (i > j) return i == j + 1 ? -r / variance : 0;
    return (i == 0 || i == n - 1 ? 1 : 2 - variance) / variance;
  }
  [[nodiscard]] double log_determinant() const { return (n - 1) * std::log(variance); }

  /// The solution for the first columns of A, each times its number from 1.
  static Complex rhs(int i, int j) {
    return (i >= j ? matrix(i, j) : conj(matrix(j, i))) * (j + 1.0);
  }
  static Complex solution(int i, int j) { return i == j ? j + 1 : 0; }
};

/// An array with padding. Whatever lies outside its part holds NaN, which must stay as it is.
template <class T>
struct Padded {
  /// `part` is 'L', 'U' or 'A' for all. An upper triangle gets the adjoint of `entry`'s lower one.
  template <class Entry>
  Padded(int height, int width, char its_part, Entry entry, bool by_rows = false)
      : rows(height),
        cols(width),
        ld((by_rows ? width : height) + 3),
        part(its_part),
        row_major(by_rows),
        values(static_cast<std::size_t>(ld) * (by_rows ? height : width),
               T(std::numeric_limits<float>::quiet_NaN())) {
    for (int j = 0; j < cols; ++j) {
      for (int i = part == 'A' ? 0 : j; i < rows; ++i) {
        const Complex value = part == 'U' ? conj(entry(i, j)) : entry(i, j);
        if constexpr (std::is_floating_point_v<T>) {
          at(i, j) = static_cast<T>(value.real());
        } else {
          at(i, j) = static_cast<T>(value);
        }
      }
    }
  }

  /// For an upper triangle, the entry that mirrors (i, j).
  T& at(int i, int j) {
    if ((part == 'U') != row_major) std::swap(i, j);
    return values[i + static_cast<std::size_t>(j) * ld];
  }
  T* data() { return values.data(); }

  [[nodiscard]] bool is_identical_to(const Padded& other) const {
    return std::memcmp(values.data(), other.values.data(), values.size() * sizeof(T)) == 0;
  }

  /// Whether the part holds `entry`, and the rest is untouched. Rows from `checked_rows` on may
  /// hold anything.
  template <class Entry>
  [[nodiscard]] ::testing::AssertionResult holds(Entry entry, int checked_rows = 1 << 30) const {
    const double tolerance = 100 * std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
    Padded found = *this;
    Padded expected(rows, cols, part, entry, row_major);
    for (int j = 0; j < cols; ++j) {
      for (int i = part == 'A' ? 0 : j; i < rows; ++i) {
        if (i < checked_rows && !(std::abs(found.at(i, j) - expected.at(i, j)) <= tolerance)) {
          return ::testing::AssertionFailure() << "(" << i << ", " << j << ") is " << found.at(i, j)
                                               << ", not " << expected.at(i, j);
        }
        found.at(i, j) = expected.at(i, j);
      }
    }
    if (found.is_identical_to(expected)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the padding or the other triangle has changed";
  }

  int rows, cols, ld;
  char part;
  bool row_major;
  std::vector<T> values;
};

}  // namespace tilesolve::testing
