#pragma once

#include "kernels/entry.hpp"

namespace tilesolve::detail {

/// Half of the add_non_finite kernel. Its lines are the rows of A and C, or on the right, the
/// columns of B and C. Where two lines that are not finite cross, an entry is added twice, which
/// changes no infinity and no NaN.
class NonFiniteLines {
 public:
  NonFiniteLines(const Call& call, Side side)
      : a_(call.operands[0]),
        b_(call.operands[1]),
        c_(call.last()),
        alpha_{call.operation.alpha.real(), call.operation.alpha.imag()},
        part_(call.operation.part),
        left_(side == Side::Left) {}

  [[nodiscard]] constexpr Index count() const { return left_ ? c_.rows : c_.cols; }
  [[nodiscard]] constexpr Index length() const { return left_ ? c_.cols : c_.rows; }
  [[nodiscard]] constexpr Index depth() const { return a_.op_cols(); }

  template <class T>
  [[nodiscard]] TILESOLVE_HOST_DEVICE bool is_finite(Index line, Index k) const {
    const Entry x = left_ ? op_entry<T>(a_, line, k) : op_entry<T>(b_, k, line);
    return std::isfinite(x.real) && std::isfinite(x.imag);
  }

  template <class T>
  TILESOLVE_HOST_DEVICE void add(Index line, Index position) const {
    const Index i = left_ ? line : position;
    const Index j = left_ ? position : line;
    if (!contains(part_, i, j)) return;
    Entry sum;
    for (Index k = 0; k < depth(); ++k) {
      const Entry term = times<T>(op_entry<T>(a_, i, k), op_entry<T>(b_, k, j));
      sum = {sum.real + term.real, sum.imag + term.imag};
    }
    if (part_ != Part::Full && i == j) {  // a Hermitian matrix's diagonal is real
      update(at<T>(c_, i, j), {alpha_.real * sum.real}, 1);
    } else {
      update(at<T>(c_, i, j), times<T>(alpha_, sum), 1);
    }
  }

 private:
  template <class T>
  TILESOLVE_HOST_DEVICE static Entry op_entry(const View& view, Index i, Index j) {
    const Entry x = to_entry(op_at<T>(view, i, j));
    return {x.real, view.op == Op::ConjTrans ? -x.imag : x.imag};
  }

  // Real data must not meet imaginary zeros, which would turn an infinity into NaN.
  template <class T>
  TILESOLVE_HOST_DEVICE static Entry times(Entry x, Entry y) {
    if constexpr (is_real<T>)
      return {x.real * y.real};
    else
      return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
  }

  View a_;
  View b_;
  View c_;
  Entry alpha_;
  Part part_;
  bool left_;
};

}  // namespace tilesolve::detail
