#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/host_device.hpp"
#include "tiles/core/call.hpp"

// What the entrywise kernels do to one entry. The host and the GPU add only their loops.

namespace tilesolve::detail {

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
TILESOLVE_HOST_DEVICE T from_parts(double real, [[maybe_unused]] double imag) {
  if constexpr (is_real<T>) {
    return static_cast<T>(real);
  } else {
    using Number = typename T::value_type;
    return T(static_cast<Number>(real), static_cast<Number>(imag));
  }
}

template <class T>
TILESOLVE_HOST_DEVICE Entry to_entry(T value) {
  if constexpr (is_real<T>) {
    return {value};
  } else {
    return {value.real(), value.imag()};
  }
}

template <class T>
TILESOLVE_HOST_DEVICE T& at(const View& view, Index i, Index j) {
  return reinterpret_cast<T*>(view.data)[i + j * view.ld];
}

/// Of the view, or if its op says so, of its plain transpose.
template <class T>
TILESOLVE_HOST_DEVICE T& op_at(const View& view, Index i, Index j) {
  return view.op == Op::NoTrans ? at<T>(view, i, j) : at<T>(view, j, i);
}

template <class T>
TILESOLVE_HOST_DEVICE Entry entry_at(const View& view, Index i, Index j) {
  return to_entry(at<T>(view, i, j));
}

/// A Hermitian matrix's diagonal counts as real, as in LAPACK.
template <class T>
TILESOLVE_HOST_DEVICE Entry hermitian_entry(Part part, const View& view, Index i, Index j) {
  const Entry entry = entry_at<T>(view, i, j);
  return {entry.real, part != Part::Full && i == j ? 0 : entry.imag};
}

TILESOLVE_HOST_DEVICE inline double magnitude(Entry entry) {
  return entry.imag == 0 ? std::fabs(entry.real) : std::hypot(entry.real, entry.imag);
}

/// With beta = 0, the target is not read.
template <class T>
TILESOLVE_HOST_DEVICE void update(T& target, Entry value, double beta) {
  if (beta != 0) {
    const Entry old = to_entry(target);
    value = {value.real + beta * old.real, value.imag + beta * old.imag};
  }
  target = from_parts<T>(value.real, value.imag);
}

/// For each entry (i, j) of the triangle that is given.
template <class T>
TILESOLVE_HOST_DEVICE void mirror_entry(Symmetry symmetry, const View& a, Index i, Index j) {
  const Entry entry = entry_at<T>(a, i, j);
  if (i == j) return;
  at<T>(a, j, i) =
      from_parts<T>(entry.real, symmetry == Symmetry::Hermitian ? -entry.imag : entry.imag);
}

/// Likewise. It changes places with its image about the other diagonal.
template <class T>
TILESOLVE_HOST_DEVICE void flip_entry(const View& a, Index i, Index j) {
  const Index last = a.rows - 1;
  if (i + j >= last) return;
  const T value = at<T>(a, i, j);
  at<T>(a, i, j) = at<T>(a, last - j, last - i);
  at<T>(a, last - j, last - i) = value;
}

/// The scale_rows kernel, for entry (i, j) of A as it is stored.
template <class T>
TILESOLVE_HOST_DEVICE void scale_entry(bool conjugates, const View& tau, const View& a, Index i,
                                       Index j) {
  const Entry factor = entry_at<T>(tau, a.op == Op::NoTrans ? i : j, 0);
  at<T>(a, i, j) *= from_parts<T>(factor.real, conjugates ? -factor.imag : factor.imag);
}

/// The geadd kernel.
class Addition {
 public:
  explicit Addition(const Call& call)
      : a_(call.operands[0]),
        b_(call.last()),
        beta_(call.operation.beta.real()),
        conjugates_(call.operation.conjugates),
        rows_(call.operand_count == 4 ? call.operands[1].as<double>() : nullptr),
        cols_(call.operand_count == 4 ? call.operands[2].as<double>() : nullptr) {}

  template <class From, class To>
  TILESOLVE_HOST_DEVICE void apply(Index i, Index j) const {
    Entry value = to_entry(op_at<From>(a_, i, j));
    if (conjugates_) value.imag = -value.imag;
    if (rows_ != nullptr)
      value = {value.real * rows_[i] * cols_[j], value.imag * rows_[i] * cols_[j]};
    update(at<To>(b_, i, j), value, beta_);
  }

 private:
  View a_;
  View b_;
  double beta_;
  bool conjugates_;
  const double* rows_;
  const double* cols_;
};

/// The reduce_rows kernel.
class RowReduction {
 public:
  explicit RowReduction(const Call& call)
      : a_(call.operands[0]),
        b_(call.operands[1]),
        part_(call.operation.part),
        triangular_(call.operation.symmetry == Symmetry::Triangular),
        reduction_(call.operation.reduction),
        scale_(call.operation.alpha.real()) {}

  /// What entry (i, j) of A, as it is stored, contributes.
  template <class T>
  [[nodiscard]] TILESOLVE_HOST_DEVICE double term(Index i, Index j) const {
    const bool stored = contains(part_, i, j);
    if (!stored && triangular_) return 0;
    const Entry x =
        hermitian_entry<T>(triangular_ ? Part::Full : part_, a_, stored ? i : j, stored ? j : i);
    switch (reduction_) {
      case Reduction::squares:
        return (scale_ * x.real) * (scale_ * x.real) + (scale_ * x.imag) * (scale_ * x.imag);
      case Reduction::dot:
        return x.real * entry_at<T>(b_, i, j).real + x.imag * entry_at<T>(b_, i, j).imag;
      case Reduction::diagonal:
        return i == j ? x.real : 0;
      case Reduction::imaginary_diagonal:
        return i == j ? x.imag : 0;
      default:
        return magnitude({scale_ * x.real, scale_ * x.imag});
    }
  }

  /// NaN wins.
  [[nodiscard]] TILESOLVE_HOST_DEVICE double fold(double total, double term) const {
    if (reduction_ != Reduction::abs_max) return total + term;
    return term > total || std::isnan(term) ? term : total;
  }

 private:
  View a_;
  View b_;
  Part part_;
  bool triangular_;
  Reduction reduction_;
  double scale_;
};

}  // namespace tilesolve::detail
