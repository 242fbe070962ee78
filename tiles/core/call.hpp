#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "tiles/core/element_type.hpp"
#include "tiles/core/kernel.hpp"
#include "tilesolve/types.hpp"

// What a kernel is given: pointers, sizes and flags, and nothing of tiles, devices or ordering.

namespace tilesolve::detail {

/// The entries of a matrix that count.
enum class Part { Full, Lower, Upper };

constexpr Part part_of(Uplo uplo) { return uplo == Uplo::Lower ? Part::Lower : Part::Upper; }

constexpr bool contains(Part part, Index row, Index col) {
  return part == Part::Full || (part == Part::Lower ? row >= col : row <= col);
}

constexpr Part flipped(Part part) {
  return part == Part::Full ? part : part == Part::Lower ? Part::Upper : Part::Lower;
}

constexpr Side flipped(Side side) { return side == Side::Left ? Side::Right : Side::Left; }

/// Where memory is: a grid device's number, or one of the two kinds of host memory.
using Space = int;
inline constexpr Space pinned_host = -1;    ///< ours, and within the devices' reach
inline constexpr Space pageable_host = -2;  ///< the user's

constexpr bool is_device(Space space) { return space >= 0; }

/// A column-major rectangle of memory.
struct View {
  std::byte* data = nullptr;
  Index ld = 1;
  Index rows = 0;
  Index cols = 0;
  /// Where it begins in the whole matrix. This places the diagonal.
  Index first_row = 0;
  Index first_col = 0;
  ElementType type = ElementType::Double;
  Space space = 0;
  /// What the kernel is to apply to it.
  Op op = Op::NoTrans;

  [[nodiscard]] Precision precision() const { return to_precision(type); }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }

  [[nodiscard]] View block(Index row, Index col, Index height, Index width) const {
    View inner = *this;
    inner.data += (row + col * ld) * static_cast<Index>(element_bytes(type));
    inner.rows = height;
    inner.cols = width;
    inner.first_row += row;
    inner.first_col += col;
    return inner;
  }

  /// A block of op(this).
  [[nodiscard]] View op_block(Index row, Index col, Index height, Index width) const {
    return op == Op::NoTrans ? block(row, col, height, width) : block(col, row, width, height);
  }

  /// The square in its corner. The triangle of a trapezoid lies there.
  [[nodiscard]] View square() const {
    return block(0, 0, std::min(rows, cols), std::min(rows, cols));
  }

  [[nodiscard]] View with(Op applied) const {
    View result = *this;
    result.op = applied;
    return result;
  }

  [[nodiscard]] constexpr Index op_rows() const { return op == Op::NoTrans ? rows : cols; }
  [[nodiscard]] constexpr Index op_cols() const { return op == Op::NoTrans ? cols : rows; }
  [[nodiscard]] constexpr Index op_first_row() const {
    return op == Op::NoTrans ? first_row : first_col;
  }

  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(rows * cols) * element_bytes(type);
  }
};

/// A number of any precision, for host and device code alike.
struct Entry {
  double real = 0;
  double imag = 0;
};

/// A matrix given by a formula.
struct Pattern {
  enum class Kind { zero, constant, not_a_number, signs, hilbert, random, kernel, min, general };

  Kind kind = Kind::zero;
  double shift = 0;  ///< added to the formula's diagonal
  /// The formula's entry that lands in the corner of the target.
  Index first_row = 0;
  Index first_col = 0;
  /// The target is stored as its transpose.
  bool transposed = false;
  /// Of Kind::constant.
  Entry off_diagonal{};
  Entry diagonal{};
  /// The target's diagonal is left as it is.
  bool spares_diagonal = false;
};

/// What reduce_rows takes from a row.
enum class Reduction {
  abs_sum,  ///< of alpha a, as is the next
  abs_max,
  squares,   ///< the sum of |alpha a|^2
  dot,       ///< the real part of its inner product with B's row
  diagonal,  ///< the real part of its diagonal entry
  imaginary_diagonal,
};

/// What lies across the diagonal from a triangle.
enum class Symmetry { Hermitian, Symmetric, Triangular };

/// To what a product of single-precision data may round its inputs, whose entries must then be at
/// most 2. With any rounding, herk may overwrite the other triangle. A kernel may decline to round.
enum class InputRounding {
  None,
  TwoHalves,  ///< each is rounded to the sum of two half-precision numbers
  Half,
};

/// The order in which row swaps are made. Backward undoes Forward.
enum class Direction { Forward, Backward };

/// What kernels found out about their operands, in place of LAPACK's `info`.
struct Report {
  static constexpr Index none = std::numeric_limits<Index>::max();

  Index first_bad_row = none;  ///< in the whole matrix, from 0
  double sum = 0;
  double largest = 0;  ///< NaN wins

  [[nodiscard]] constexpr bool has_bad_row() const { return first_bad_row != none; }
  constexpr void merge(const Report& other) {
    first_bad_row = other.first_bad_row < first_bad_row ? other.first_bad_row : first_bad_row;
    sum += other.sum;
    if (other.largest > largest || other.largest != other.largest) largest = other.largest;
  }
};

/// A kernel with its flags and scalars.
struct Operation {
  Kernel kernel = Kernel::gemm;
  /// Of the triangular or Hermitian operand, as it is stored.
  Part part = Part::Full;
  Side side = Side::Left;
  Diag diag = Diag::NonUnit;
  Scalar alpha = 1;
  Scalar beta = 0;
  Pattern pattern{};
  /// The kernel merges what it finds into this.
  Report* report = nullptr;
  Symmetry symmetry = Symmetry::Hermitian;
  Reduction reduction = Reduction::abs_sum;
  InputRounding rounding = InputRounding::None;
  /// If set, potrf or trtri numbers its tile's rows and columns from the far end of a matrix of
  /// this order.
  Index reversed_order = 0;
  /// geadd, scale_rows or a product by residues conjugates its first operand.
  bool conjugates = false;
  /// A product by residues conjugates its second operand.
  bool conjugates_second = false;
  /// Of a product by residues, whose records do not tell them: its depth, and where the factor on
  /// `side` has entries, with the inner index along its columns.
  Index depth = 0;
  Part factor_part = Part::Full;
  /// For to_residues and the products of its records: beyond the precision's default.
  int extra_moduli = 0;
  /// to_residues takes a row that is not finite as zero, since add_non_finite will follow.
  bool omits_non_finite = false;
  Direction direction = Direction::Forward;
  /// For plan_swaps: the first row below the top tile.
  Index top_end = 0;
};

inline constexpr int max_operands = 4;
/// Any others are vectors.
inline constexpr int max_matrix_operands = 3;

struct Call {
  Operation operation;
  std::array<View, max_operands> operands{};
  int operand_count = 0;

  [[nodiscard]] const View& last() const { return operands[operand_count - 1]; }
  [[nodiscard]] const KernelFacts& facts() const { return facts_of(operation.kernel); }
  /// The one that it computes in, or any if that makes no difference.
  [[nodiscard]] Precision precision() const;
};

/// Real floating-point operations; 0 for kernels that are bound by memory.
double flops_of(const Call& call);

}  // namespace tilesolve::detail
