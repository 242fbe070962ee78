#pragma once

#include "kernels/number.hpp"
#include "kernels/strided.hpp"

// Solves for one vector, by the threads that share a matrix. A team has a `rank`, a `size`, and
// sync(), which waits for all of it.

namespace tilesolve::detail::batch {

/// The team of one thread.
struct Alone {
  static constexpr int rank = 0;
  static constexpr int size = 1;
  static constexpr void sync() {}
};

template <class T>
struct Triangle {
  Strided<T> t;
  Part part;
  Diagonal diagonal;
  bool is_conjugated = false;

  [[nodiscard]] constexpr Triangle adjoint() const {
    return {t.transposed(), flipped(part), diagonal, !is_conjugated};
  }
  constexpr T operator()(int i, int j) const { return conjugate(t(i, j), is_conjugated); }

  [[nodiscard]] TILESOLVE_HOST_DEVICE T divide(T value, int i) const {
    if (diagonal == Diagonal::ones) return value;
    if (diagonal == Diagonal::plain) return quotient(value, (*this)(i, i));
    return diagonal == Diagonal::real ? value / real_part(t(i, i)) : value * real_part(t(i, i));
  }
};

/// x = inv(T) x. Unknowns are divided in their places only at the end, so a step has one barrier.
template <class Team, class T>
TILESOLVE_HOST_DEVICE void substitute(Team team, const Triangle<T>& triangle, T* x) {
  const int n = triangle.t.cols;
  const bool forward = triangle.part == Part::Lower;
  for (int step = 0; step < n; ++step) {
    const int j = forward ? step : n - 1 - step;
    team.sync();
    const T known = triangle.divide(x[j], j);
    for (int i = (forward ? j + 1 : 0) + team.rank; i < (forward ? n : j); i += team.size)
      x[i] = minus_product(x[i], triangle(i, j), known);
  }
  team.sync();
  for (int i = team.rank; i < n; i += team.size) x[i] = triangle.divide(x[i], i);
  team.sync();
}

}  // namespace tilesolve::detail::batch
