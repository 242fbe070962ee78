#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <variant>
#include <vector>

#include "tiles/core/scalar.hpp"
#include "tiles/io/tuning.hpp"

namespace tilesolve::io {

/// Holds an entry of any file.
using Value = std::complex<double>;

/// Indices from `begin` up to, but without, `end`.
struct Span {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return std::max<Index>(end - begin, 0); }
  [[nodiscard]] Span within(Span other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// Calls `visit(piece)` for the pieces of `whole`, in order.
template <class Visitor>
void for_each_piece(Span whole, Index size, Visitor visit) {
  for (Index begin = whole.begin; begin < whole.end; begin += size) {
    visit(Span{begin, std::min(begin + size, whole.end)});
  }
}

/// A view of a rectangle of a matrix, column by column. Indices are the whole matrix's.
template <Element T>
struct Patch {
  T* data;
  Index ld;
  Span rows;
  Span cols;

  T& operator()(Index i, Index j) const { return data[i - rows.begin + (j - cols.begin) * ld]; }
  [[nodiscard]] T* column(Index j) const { return data + (j - cols.begin) * ld; }
  [[nodiscard]] bool empty() const { return rows.size() == 0 || cols.size() == 0; }

  [[nodiscard]] Patch with_rows(Span some) const {
    return {some.size() == 0 ? data : data + (some.begin - rows.begin), ld, some, cols};
  }

  [[nodiscard]] Patch with_cols(Span some) const {
    return {some.size() == 0 ? data : column(some.begin), ld, rows, some};
  }

  /// Calls `visit(i, j)` for each entry.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (Index j = cols.begin; j < cols.end; ++j) {
      for (Index i = rows.begin; i < rows.end; ++i) visit(i, j);
    }
  }
};

using AnyPatch = std::variant<Patch<float>, Patch<double>, Patch<std::complex<float>>,
                              Patch<std::complex<double>>>;

/// Memory for one patch at a time.
template <Element T>
class PatchBuffer {
 public:
  /// Its values are unset.
  Patch<T> patch(Span rows, Span cols) {
    const auto needed = static_cast<std::size_t>(rows.size() * cols.size());
    if (needed > values_.size()) {
      const std::size_t grown = std::max(needed, values_.size() * 3 / 2);
      values_ = std::vector<T>();
      values_.resize(grown);
    }
    return {values_.data(), std::max<Index>(rows.size(), 1), rows, cols};
  }

 private:
  std::vector<T> values_;
};

/// How many lines of this length to move at once.
constexpr Index lines_at_once(Index length) {
  return std::max<Index>(tuning::least_lines_per_transfer,
                         tuning::entries_per_transfer / std::max<Index>(length, 1));
}

/// Sets `to(i, j)` to `change(from(j, i))`, in strips that use whole cache lines of both.
template <Element T, class Change>
void transpose(const Patch<T>& from, const Patch<T>& to, Change change) {
  constexpr Index strip = tuning::transposed_rows;
  for_each_piece(to.cols, tuning::transposed_cols, [&](Span cols) {
    Index i = to.rows.begin;
    for (; i + strip <= to.rows.end; i += strip) {
      const T* source = &from(cols.begin, i);
      T* target = &to(i, cols.begin);
      for (Index j = 0; j < cols.size(); ++j) {
        for (Index k = 0; k < strip; ++k) target[k + j * to.ld] = change(source[j + k * from.ld]);
      }
    }
    for (; i < to.rows.end; ++i) {
      for (Index j = cols.begin; j < cols.end; ++j) to(i, j) = change(from(j, i));
    }
  });
}

template <Element T>
void transpose(const Patch<T>& from, const Patch<T>& to) {
  transpose(from, to, [](T value) { return value; });
}

template <Element T>
void adjoin(const Patch<T>& from, const Patch<T>& to) {
  transpose(from, to, [](T value) { return detail::conjugate(value); });
}

template <Element T>
void conjugate_all(const Patch<T>& patch) {
  if constexpr (is_complex(precision_of<T>)) {
    patch.for_each([&](Index i, Index j) { patch(i, j) = std::conj(patch(i, j)); });
  }
}

/// What does not fit T comes out as NaN or infinity.
template <Element T, class Number>
T converted(Number number) {
  using Real = detail::Real<T>;
  if constexpr (std::is_arithmetic_v<Number>) {
    return static_cast<Real>(number);
  } else if constexpr (is_complex(precision_of<T>)) {
    return T(number);
  } else {
    return number.imag() == 0 ? static_cast<T>(number.real()) : std::numeric_limits<T>::quiet_NaN();
  }
}

template <Element T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

/// On the bits, which the compiler can vectorize: adding one to a full exponent sets the sign.
template <Element T>
bool all_finite(const Patch<T>& patch) {
  using Real = detail::Real<T>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  constexpr Bits one = Bits{1} << (std::numeric_limits<Real>::digits - 1);
  const Index count = patch.rows.size() * (is_complex(precision_of<T>) ? 2 : 1);
  Bits carries = 0;
  for (Index j = patch.cols.begin; j < patch.cols.end && count > 0; ++j) {
    const auto* numbers = reinterpret_cast<const Real*>(patch.column(j));
    for (Index i = 0; i < count; ++i) {
      Bits bits = 0;
      std::memcpy(&bits, numbers + i, sizeof(Bits));
      carries |= (bits & ~sign) + one;
    }
  }
  return (carries & sign) == 0;
}

}  // namespace tilesolve::io
