#pragma once

#include <cmath>

#include "kernels/entry.hpp"
#include "kernels/host/lacpy.hpp"
#include "kernels/non_finite.hpp"
#include "kernels/pattern.hpp"

// Kernels that visit each entry once.

namespace tilesolve::detail::host {

template <class Visitor>
void for_each_entry(Part part, const View& a, Visitor visit) {
  for (Index j = 0; j < a.cols; ++j) {
    const auto [begin, end] = rows_in(part, a, j);
    for (Index i = begin; i < end; ++i) visit(i, j);
  }
}

template <Element T>
void generate(const Operation& operation, const View& a) {
  for_each_entry(operation.part, a, [&](Index i, Index j) {
    generate_entry<T>(operation.pattern, operation.beta.real(), a, i, j);
  });
}

template <Element From>
void geadd(const Call& call) {
  const Addition addition(call);
  with_element_type(call.last().precision(), [&]<class To>() {
    for_each_entry(call.operation.part, call.last(),
                   [&](Index i, Index j) { addition.apply<From, To>(i, j); });
  });
}

template <Element T>
void mirror(const Operation& operation, const View& a) {
  for_each_entry(operation.part, a,
                 [&](Index i, Index j) { mirror_entry<T>(operation.symmetry, a, i, j); });
}

template <Element T>
void reduce_rows(const Call& call) {
  const RowReduction reduction(call);
  const View& a = call.operands[0];
  for_each_entry(Part::Full, a, [&](Index i, Index j) {
    double& result = call.last().as<double>()[a.op == Op::NoTrans ? i : j];
    result = reduction.fold(result, reduction.term<T>(i, j));
  });
}

template <Element T>
void max_abs(Part part, const View& a, Report& report) {
  for_each_entry(part, a, [&](Index i, Index j) {
    report.merge({.largest = magnitude(hermitian_entry<T>(part, a, i, j))});
  });
}

template <Element T>
void scan_diagonal(const View& a, Report& report) {
  for (Index i = 0; i < a.rows; ++i) {
    const T value = at<T>(a, i, i);
    const bool good = value != T(0) && std::isfinite(std::abs(value));
    report.merge({good ? Report::none : a.first_row + i, std::real(value)});
  }
}

template <Element T>
void add_non_finite(const Call& call) {
  for (const Side side : {Side::Left, Side::Right}) {
    const NonFiniteLines lines(call, side);
    for (Index line = 0; line < lines.count(); ++line) {
      Index k = 0;
      while (k < lines.depth() && lines.is_finite<T>(line, k)) ++k;
      if (k == lines.depth()) continue;
      for (Index position = 0; position < lines.length(); ++position) lines.add<T>(line, position);
    }
  }
}

}  // namespace tilesolve::detail::host
