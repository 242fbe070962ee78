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
      eliminate(panel, j);
      for (Index col = j + 1; col < strip.end; ++col) {
        const T u = at<T>(a, j, col);
        for (Index i = j + 1; i < a.rows; ++i)
          at<T>(a, i, col) = minus_product(at<T>(a, i, col), at<T>(a, i, j), u);
      }
    }
  }

  static void eliminate(const LuPanel& panel, Index j) {
    const View& a = panel.a;
    const std::span<T> column = from_diagonal(a, j);
    if (panel.ipiv != nullptr) {
      const Index row = j + (std::ranges::max_element(column, {}, pivot_size<T>) - column.begin());
      panel.ipiv[j] = a.first_row + row;
      for (Index col = 0; col < a.cols; ++col) std::swap(at<T>(a, j, col), at<T>(a, row, col));
    }
    const T pivot = column[0];
    if (pivot == T(0)) return;
    for (T& entry : column.subspan(1)) entry /= pivot;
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

  static std::span<T> from_diagonal(const View& a, Index j) {
    return {&at<T>(a, j, j), static_cast<std::size_t>(a.rows - j)};
  }
};

}  // namespace tilesolve::detail::host
