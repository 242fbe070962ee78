#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tests/bindings/known_problem.hpp"

// A general matrix that is built from its factors and its swaps.

namespace tilesolve::testing {

/// A matrix of expected values, which serves as the `entry` of a Padded.
struct Dense {
  template <class Entry>
  Dense(int height, int width, Entry entry) : rows(height), cols(width) {
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) values.emplace_back(entry(i, j));
    }
  }
  template <class T>
  explicit Dense(Padded<T> array)
      : Dense(array.rows, array.cols, [&](int i, int j) { return array.at(i, j); }) {}

  Complex operator()(int i, int j) const { return values[i + j * rows]; }

  Dense operator*(const Dense& other) const {
    return {rows, other.cols, [&](int i, int j) {
              Complex sum = 0;
              for (int k = 0; k < cols; ++k) sum += (*this)(i, k) * other(k, j);
              return sum;
            }};
  }

  /// `trans` is LAPACK's N, T or C.
  [[nodiscard]] Dense op(char trans) const {
    if (trans == 'N') return *this;
    return {cols, rows,
            [&](int i, int j) { return trans == 'C' ? conj((*this)(j, i)) : (*this)(j, i); }};
  }

  template <class T>
  [[nodiscard]] Padded<T> padded(bool by_rows = false) const {
    return {rows, cols, 'A', *this, by_rows};
  }

  int rows, cols;
  std::vector<Complex> values;
};

template <class T>
struct KnownLu {
  static constexpr Complex r = Known<T>::r;

  int m, n;

  /// L's entries are under 1, so partial pivoting has one choice.
  static Complex factors(int i, int j) {
    return i > j ? std::pow(r, i - j) : pivot(i) * std::pow(-r / 2.0, j - i);
  }
  static Complex pivot(int i) { return i % 7 == 0 ? -3.0 * r : 1; }
  static Dense solution(int rows) {
    return {rows, 3, [](int i, int j) { return std::pow(2.0 * r, i % 5) / (1.0 + (i + j) % 4); }};
  }

  template <class Integer = int>
  [[nodiscard]] std::vector<Integer> ipiv() const {
    std::vector<Integer> rows(std::min(m, n));
    for (int i = 0; i < std::ssize(rows); ++i) rows[i] = i + 1 + (37 * i + 11) % (m - i);
    return rows;
  }

  /// L U. The inverse of L is bidiagonal, which gives each row from the one above.
  [[nodiscard]] Dense unswapped() const {
    Dense product(m, n, [](int i, int j) { return i <= j ? factors(i, j) : 0; });
    for (int j = 0; j < n; ++j) {
      for (int i = 1; i < m; ++i) product.values[i + j * m] += r * product(i - 1, j);
    }
    return product;
  }

  [[nodiscard]] Dense matrix() const {
    Dense a = unswapped();
    const std::vector<int> rows = ipiv();
    for (int i = std::min(m, n) - 1; i >= 0; --i) {
      for (int j = 0; j < n; ++j) std::swap(a.values[i + j * m], a.values[rows[i] - 1 + j * m]);
    }
    return a;
  }

  [[nodiscard]] Complex determinant() const {
    const std::vector<int> rows = ipiv();
    Complex product = 1;
    for (int i = 0; i < n; ++i) product *= rows[i] == i + 1 ? pivot(i) : -pivot(i);
    return product;
  }
};

template <class T>
void set_column(Padded<T>& a, int j, float value) {
  for (int i = 0; i < a.rows; ++i) a.at(i, j) = value;
}

}  // namespace tilesolve::testing
