#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/column.hpp"
#include "kernels/host/blas.hpp"
#include "kernels/host/entrywise.hpp"
#include "kernels/number.hpp"
#include "kernels/panels.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::host {

/// What the halving of a panel needs beside BLAS. QR's strips are single columns.
template <Element T>
class Columns : public Blas<T> {
 public:
  /// Cuts the sums over a tall panel's rows into short ones.
  static void gemm(Operation operation, const View& a, const View& b, const View& c) {
    if (a.op == Op::NoTrans) return Blas<T>::gemm(operation, a, b, c);
    for (Index first = 0; first < a.rows; first += tuning::longest_host_sum) {
      const Index count = std::min(tuning::longest_host_sum, a.rows - first);
      Blas<T>::gemm(operation, a.block(first, 0, count, a.cols).with(a.op),
                    b.block(first, 0, count, b.cols), c);
      operation.beta = 1;
    }
  }

  static void getrf_strip(const LuPanel& panel, Strip strip) {
    const View& a = panel.a;
    for (Index j = strip.begin; j < strip.end; ++j) {
      const std::span<T> l = from_diagonal(a, j);
      if (panel.ipiv != nullptr) {
        panel.ipiv[j] = a.first_row + j + pivot_in(l);
        swap_rows(panel, {j, j + 1}, strip);
      }
      if (const T pivot = l[0]; pivot != T(0)) {
        for (T& entry : l.subspan(1)) entry /= pivot;
      }
      for (Index col = j + 1; col < strip.end; ++col) {
        T* column = &at<T>(a, j, col);
        const T u = column[0];
        for (std::size_t i = 1; i < l.size(); ++i) column[i] = minus_product(column[i], l[i], u);
      }
    }
    if (panel.ipiv == nullptr) return;
    swap_rows(panel, strip, {0, strip.begin});
    swap_rows(panel, strip, {strip.end, a.cols});
  }

  static void geqrf_strip(const QrPanel& panel, Strip strip) {
    const Index j = strip.begin;
    const std::span<T> column = from_diagonal(panel.a, j);
    const double scale = scale_for(pivot_size(std::ranges::max(column, {}, pivot_size<T>)));
    const auto scaled = [&](T entry) { return scale * Wide(entry); };
    long double squares = 0;  // the rounding errors of equal terms add up
    for (const T entry : column.subspan(1)) squares += std::norm(scaled(entry));

    const Householder h(to_entry(scaled(column[0])), static_cast<double>(squares));
    const auto factor = from_parts<Wide>(h.scale.real, h.scale.imag);
    for (T& entry : column.subspan(1)) entry = static_cast<T>(scaled(entry) * factor);
    column[0] = 1;
    at<T>(panel.tau, j, 0) = from_parts<T>(h.tau.real, h.tau.imag);
    at<T>(panel.r, j, j) = from_parts<T>(h.beta / scale, 0);
    for (Index i = 0; i < j; ++i) at<T>(panel.r, i, j) = std::exchange(at<T>(panel.a, i, j), T(0));
  }

  static void scale_rows(bool conjugates, const View& tau, const View& a) {
    for_each_entry(Part::Full, a,
                   [&](Index i, Index j) { scale_entry<T>(conjugates, tau, a, i, j); });
  }

  static void copy_upper(const View& source, const View& target) {
    for (Index col = 0; col < source.cols; ++col) copy_column(Part::Upper, source, target, col);
  }

 private:
  using Wide = std::conditional_t<is_real<T>, double, Scalar>;

  static Index pivot_in(std::span<const T> column) {
    Index row = 0;
    double largest = -1;
    for (Index i = 0; i < std::ssize(column); ++i) {
      if (const double size = pivot_size(column[i]); size > largest) [[unlikely]] {
        largest = size;
        row = i;
      }
    }
    return row;
  }

  // A column at a time, since a row's entries each have a cache line of their own.
  static void swap_rows(const LuPanel& panel, Strip pivots, Strip columns) {
    for (Index col = columns.begin; col < columns.end; ++col) {
      T* column = &at<T>(panel.a, 0, col);
      for (Index j = pivots.begin; j < pivots.end; ++j)
        std::swap(column[j], column[panel.ipiv[j] - panel.a.first_row]);
    }
  }

  static std::span<T> from_diagonal(const View& a, Index j) {
    return {&at<T>(a, j, j), static_cast<std::size_t>(a.rows - j)};
  }
};

}  // namespace tilesolve::detail::host
