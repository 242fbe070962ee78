#pragma once

#include <cmath>

#include "kernels/host/blas.hpp"
#include "kernels/host/entrywise.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::host {

/// Unblocked kernels for small triangles. With these we need nothing from LAPACK, whose potrf
/// lets a NaN through in some builds.
template <Element T>
class Leaves : public Blas<T> {
 public:
  /// The logarithms of a small matrix's pivots take as long as its factor.
  explicit Leaves(bool sums_logarithms = true) : sums_logarithms_(sums_logarithms) {}

  static bool is_leaf(Kernel /*kernel*/, const View& a) {
    return a.rows <= tuning::largest_host_leaf;
  }

  static void flip(Part part, const View& a) {
    for_each_entry(part, a, [&](Index i, Index j) { flip_entry<T>(a, i, j); });
  }

  void potrf_leaf(Part part, const View& view, Report* pivots) const {
    const Lower a(part, view);
    for (Index j = 0; j < view.rows; ++j) {
      Real<T> pivot = std::real(a(j, j));
      for (Index k = 0; k < j; ++k) pivot -= std::norm(a(j, k));
      if (!(pivot > 0 && std::isfinite(pivot))) {
        return pivots->merge({.first_bad_row = view.first_row + j});
      }
      if (sums_logarithms_) pivots->sum += std::log(static_cast<double>(pivot));
      const Real<T> root = std::sqrt(pivot);
      a(j, j) = root;
      for (Index i = j + 1; i < view.rows; ++i) {
        T sum = a(i, j);
        for (Index k = 0; k < j; ++k) sum -= a(i, k) * conjugate(a(j, k));
        a(i, j) = sum / root;
      }
    }
  }

  static void trtri_leaf(Part part, Diag diag, const View& view) {
    const Lower a(part, view);
    const auto diagonal = [&](Index i) { return diag == Diag::Unit ? T(1) : a(i, i); };
    for (Index j = view.rows - 1; j >= 0; --j) {
      for (Index i = view.rows - 1; i > j; --i) {
        T sum = diagonal(i) * a(i, j);
        for (Index k = j + 1; k < i; ++k) sum += a(i, k) * a(k, j);
        a(i, j) = -sum / diagonal(j);
      }
      if (diag == Diag::NonUnit) a(j, j) = T(1) / a(j, j);
    }
  }

  static void lauum_leaf(Part part, const View& view) {
    const Lower a(part, view);
    for (Index i = 0; i < view.rows; ++i) {
      for (Index j = 0; j <= i; ++j) {
        T sum = 0;
        for (Index k = i; k < view.rows; ++k) sum += conjugate(a(k, i)) * a(k, j);
        a(i, j) = i == j ? T(std::real(sum)) : sum;
      }
    }
  }

 private:
  // An upper triangle, transposed, poses the same problems as a lower one.
  class Lower {
   public:
    Lower(Part part, const View& view)
        : data_(view.as<T>()),
          row_stride_(part == Part::Lower ? 1 : view.ld),
          col_stride_(part == Part::Lower ? view.ld : 1) {}
    T& operator()(Index i, Index j) const { return data_[i * row_stride_ + j * col_stride_]; }

   private:
    T* data_;
    Index row_stride_;
    Index col_stride_;
  };

  bool sums_logarithms_;
};

}  // namespace tilesolve::detail::host
