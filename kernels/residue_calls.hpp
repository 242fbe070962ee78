#pragma once

#include "kernels/entry.hpp"
#include "kernels/residues/scaling.hpp"

// The calls on residues, as kernels/residues/ takes them on the host and on a GPU alike.

namespace tilesolve::detail {

/// The balance kernel, for one inner index.
TILESOLVE_HOST_DEVICE inline void balance_entry(const View& left_maxima, const View& right_maxima,
                                                const View& exponents, Index i) {
  const int left = residues::magnitude_of(at<double>(left_maxima, i, 0)).exponent;
  const int right = residues::magnitude_of(at<double>(right_maxima, i, 0)).exponent;
  const bool is_finite = left != residues::not_finite && right != residues::not_finite;
  at<int>(exponents, i, 0) = is_finite ? residues::balancing_exponent(left, right) : 0;
}

constexpr residues::Fill fill_of(Part part) {
  using residues::Fill;
  return part == Part::Full ? Fill::Full : part == Part::Lower ? Fill::Lower : Fill::Upper;
}

/// The operands of to_residues.
struct Conversion {
  explicit Conversion(const Call& call)
      : format(residues::format_for(call.precision(), call.operation.extra_moduli,
                                    call.operands[0].op_cols())),
        factor{call.operands[0].data,
               call.operands[0].ld,
               call.operands[0].op_rows(),
               call.operands[0].op,
               fill_of(call.operation.factor_part),
               call.operation.omits_non_finite,
               call.operands[0].op_first_row()},
        records{call.last().data, call.last().ld, factor.rows},
        scaling{call.operand_count > 2 ? call.operands[1].as<int>() : nullptr,
                call.operation.side == Side::Left ? 1 : -1} {}

  residues::Format format;
  residues::Factor factor;
  residues::Records records;
  residues::InnerScaling scaling;
};

/// The operands of residue_gemm or residue_herk.
inline residues::Product product_of(const Call& call) {
  const Operation& operation = call.operation;
  const auto& [a, b, c, unused] = call.operands;
  const auto fill_on = [&](Side side) {
    return fill_of(side == operation.side ? operation.factor_part : Part::Full);
  };
  return {.format = residues::format_for(call.precision(), operation.extra_moduli, operation.depth),
          .a = {a.data, a.ld, c.rows, operation.conjugates, fill_on(Side::Left)},
          .b = {b.data, b.ld, c.cols, operation.conjugates_second, fill_on(Side::Right)},
          .c = c.data,
          .ldc = c.ld,
          .alpha = operation.alpha,
          .beta = operation.beta,
          .fill = fill_of(operation.part)};
}

}  // namespace tilesolve::detail
