#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/batch/substitution.hpp"
#include "tiles/core/batch_call.hpp"

// Whether a matrix of a batch is singular to within rounding. The method is that of
// tiles/solvers/dependence.hpp, for a team of threads in place of a flow.

namespace tilesolve::detail::batch {

/// Entry i of the vector that inverse iteration starts from: a hash, from 0.5 to 1 in size.
constexpr float noise(int i) {
  std::uint32_t bits = (static_cast<std::uint32_t>(i) + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
  const float size = 0.5F + static_cast<float>(bits >> 9) * 0x1p-24F;
  return (bits & 256) == 0 ? size : -size;
}

template <class T>
TILESOLVE_HOST_DEVICE double scaled_length(int n, const RealOf<T>* scales, const T* x) {
  double squares = 0;
  for (int i = 0; i < n; ++i) squares += squared_magnitude(magnitude_of(x[i]) * scales[i]);
  return std::sqrt(squares);
}

/// Given the scaled inverse's largest eigenvalue, and its vector `x` before scaling. It names the
/// last row with at least half the largest weight: of equal columns, the later one.
template <class T>
TILESOLVE_HOST_DEVICE Finding verdict(const BatchCall& call, double eigenvalue,
                                      const RealOf<T>* scales, const T* x) {
  if (eigenvalue < call.singular_eigenvalue) return {};
  const auto weight = [&](Index row) {
    return magnitude_of(x[call.given_row(row)]) * scales[call.given_row(row)];
  };
  double largest = 0;
  for (Index row = 0; row < call.n; ++row) largest = std::fmax(largest, weight(row));
  Index row = call.n - 1;
  while (weight(row) < largest / 2) --row;
  return {.dependent_column = static_cast<std::int32_t>(row + 1),
          .eigenvalue = static_cast<float>(eigenvalue)};
}

/// After two steps of inverse iteration on A scaled to a unit diagonal: y = inv(A) S noise and
/// z = inv(A) S S y, where S holds the `scales`.
template <class T>
TILESOLVE_HOST_DEVICE Finding verdict_on_definite(const BatchCall& call, const RealOf<T>* scales,
                                                  const T* y, const T* z) {
  const int n = static_cast<int>(call.n);
  return verdict(call, scaled_length(n, scales, z) / scaled_length(n, scales, y), scales, z);
}

/// For A = L L^H. `vectors` has room for two.
template <class Team, class T>
TILESOLVE_HOST_DEVICE Finding judge_definite(Team team, const BatchCall& call, const Triangle<T>& l,
                                             const RealOf<T>* scales, T* vectors) {
  const int n = l.t.cols;
  T* y = vectors;
  T* z = vectors + n;
  for (T* x : {y, z}) {
    for (int i = team.rank; i < n; i += team.size)
      x[i] = (x == y ? T(noise(i)) : y[i] * scales[i]) * scales[i];
    substitute(team, l, x);
    substitute(team, l.adjoint(), x);
  }
  return verdict_on_definite(call, scales, y, z);
}

/// The root of the sum of the squares of `term(k)`, for k from `begin` up to `end`.
template <class Term>
TILESOLVE_HOST_DEVICE double length_over(int begin, int end, Term term) {
  double largest = 0;
  for (int k = begin; k < end; ++k) largest = std::fmax(largest, term(k));
  if (largest == 0) return 0;
  double squares = 0;
  for (int k = begin; k < end; ++k) squares += squared_magnitude(term(k) / largest);
  return largest * std::sqrt(squares);
}

/// For P A = L U. Rounding changes each term l_ik u_kj by a random share of eps, and this finds
/// how far that typically moves the eigenvalue nearest to zero. `units` has room for one vector,
/// and `vectors` for three.
template <class Team, class T>
TILESOLVE_HOST_DEVICE Finding judge_general(Team team, const BatchCall& call, const Strided<T>& lu,
                                            RealOf<T>* units, T* vectors) {
  using R = RealOf<T>;
  const int n = lu.cols;
  const Triangle<T> l{lu, Part::Lower, Diagonal::ones};
  const Triangle<T> u{lu, Part::Upper, Diagonal::plain};
  T* x = vectors;
  T* y = vectors + n;
  T* sizes = vectors + 2 * n;
  const auto for_each_row = [&](auto visit) {
    for (int i = team.rank; i < n; i += team.size) visit(i);
    team.sync();
  };
  const auto l_size = [&](int i, int k) { return i == k ? 1 : magnitude_of(lu(i, k)); };
  const auto u_size = [&](int k, int j) { return magnitude_of(lu(k, j)); };

  // With half of their scale taken off, so that the vectors on neither side of U overflow.
  const double half = std::sqrt(std::sqrt(u_size(0, 0)) * std::sqrt(u_size(n - 1, n - 1)));
  for_each_row([&](int j) {
    units[j] = static_cast<R>(length_over(0, j + 1, [&](int k) { return u_size(k, j); }) / half);
  });

  // A step of inverse iteration, from a vector with the errors' size, turns towards the null one.
  for_each_row([&](int k) {
    sizes[k] = static_cast<R>(length_over(k, n, [&](int j) { return u_size(k, j) / units[j]; }));
  });
  for_each_row([&](int i) {
    const auto term = [&](int k) { return l_size(i, k) * real_part(sizes[k]); };
    x[i] = static_cast<R>(noise(i) * length_over(0, i + 1, term));
  });
  substitute(team, l, x);
  substitute(team, u, x);
  const double length = length_over(0, n, [&](int j) { return magnitude_of(x[j]) * units[j]; });

  // The eigenvalue is y^H E x, where y is the null vector on the left.
  for_each_row([&](int j) { y[j] = x[j] * units[j] / static_cast<R>(length) * units[j]; });
  substitute(team, u.adjoint(), y);
  substitute(team, l.adjoint(), y);
  for_each_row([&](int k) {
    const auto left = [&](int i) { return l_size(i, k) * magnitude_of(y[i]); };
    const auto right = [&](int j) { return u_size(k, j) * (magnitude_of(x[j]) / length); };
    sizes[k] = static_cast<R>(length_over(k, n, left) * length_over(k, n, right));
  });
  const double typical = length_over(0, n, [&](int k) { return magnitude_of(sizes[k]); });
  return verdict(call, std::isfinite(length) ? typical : length, units, x);
}

}  // namespace tilesolve::detail::batch
