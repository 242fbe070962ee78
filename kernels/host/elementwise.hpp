#pragma once

#include <cmath>

#include "kernels/host/lacpy.hpp"
#include "kernels/pattern.hpp"
#include "tiles/core/call.hpp"

// Kernels that visit each entry once.

namespace tilesolve::detail::host {

template <Element T, class Visitor>
void for_each_entry(Part part, const View& a, Visitor visit) {
  for (Index j = 0; j < a.cols; ++j) {
    const auto [begin, end] = rows_in(part, a, j);
    for (Index i = begin; i < end; ++i) visit(i, j, a.as<T>()[i + j * a.ld]);
  }
}

template <Element T>
void generate(const Operation& operation, const View& a) {
  for_each_entry<T>(operation.part, a, [&](Index i, Index j, T& value) {
    const Entry entry = entry_of(operation.pattern, a.first_row + i, a.first_col + j);
    value = narrow<T>({entry.real, entry.imag});
  });
}

/// A Hermitian matrix's diagonal counts as real, as in LAPACK.
template <Element T>
double magnitude(Part part, Index i, Index j, T value) {
  return part != Part::Full && i == j ? std::abs(std::real(value)) : std::abs(value);
}

template <Element T>
void abs_row_sums(Part part, const View& a, double* sums) {
  for_each_entry<T>(part, a, [&](Index i, Index j, T value) {
    sums[a.op == Op::NoTrans ? i : j] += magnitude(part, i, j, value);
    if (part != Part::Full && i != j) sums[j] += std::abs(value);
  });
}

template <Element T>
void max_abs(Part part, const View& a, Report& report) {
  for_each_entry<T>(part, a, [&](Index i, Index j, T value) {
    report.merge({.largest = magnitude(part, i, j, value)});
  });
}

template <Element T>
void scan_diagonal(const View& a, Report& report) {
  for (Index i = 0; i < a.rows; ++i) {
    const T value = a.as<T>()[i + i * a.ld];
    const bool good = value != T(0) && std::isfinite(std::abs(value));
    report.merge({good ? Report::none : a.first_row + i, std::real(value)});
  }
}

}  // namespace tilesolve::detail::host
