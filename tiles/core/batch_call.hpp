#pragma once

#include <cstddef>
#include <cstdint>

#include "tiles/core/scalar.hpp"
#include "tilesolve/stack.hpp"

// What the batched kernels are given, and what they find out.

namespace tilesolve::detail {

/// Why a matrix fails. Each also causes those before it, so the last is the one to report.
enum class Flaw { none, overflow, pivot, asymmetry, not_finite };

/// A flaw and its place, as a number. Of two the greater counts: the later flaw, or else the
/// earlier row. So threads can merge theirs by an atomic maximum, which takes this type.
struct Failure {
  using Code = unsigned long long;
  static constexpr int index_bits = 28;
  static constexpr Code last_index = (Code{1} << index_bits) - 1;

  Code code = 0;

  static constexpr Failure of(Flaw flaw, Index row = 0, Index col = 0) {
    if (flaw == Flaw::none) return {};
    return {(static_cast<Code>(flaw) << index_bits | (last_index - row)) << index_bits |
            (last_index - col)};
  }

  constexpr explicit operator bool() const { return code != 0; }
  constexpr void merge(Failure other) { code = other.code > code ? other.code : code; }
  [[nodiscard]] constexpr Flaw flaw() const { return static_cast<Flaw>(code >> 2 * index_bits); }
  [[nodiscard]] constexpr Index row() const { return ~(code >> index_bits) & last_index; }
  [[nodiscard]] constexpr Index col() const { return ~code & last_index; }
};

/// What there is to say of one matrix. All zeros is nothing.
struct Finding {
  Failure failure{};
  /// If it is singular to within rounding: a column that depends on the others, from 1,
  std::int32_t dependent_column = 0;
  /// and the largest eigenvalue of its scaled inverse.
  float eigenvalue = 0;

  constexpr explicit operator bool() const { return failure.code != 0 || dependent_column != 0; }
};

constexpr Stack transposed(const Stack& a) {
  return {a.data, a.col_stride, a.row_stride, a.matrix_stride};
}

/// Without the matrices before that one.
inline Stack from_matrix(Index first, Stack stack, Precision precision) {
  if (stack.data == nullptr) return stack;
  const auto bytes = static_cast<Index>(element_bytes(precision));
  stack.data = static_cast<std::byte*>(stack.data) + first * stack.matrix_stride * bytes;
  return stack;
}

/// A Batch whose triangles are lower ones. An upper one is given as its transpose.
struct BatchCall {
  using Routine = BatchRoutine;

  Routine routine = Routine::Inverse;
  Precision precision = Precision::Double;
  Index count = 0;
  Index n = 0;
  Index nrhs = 0;
  /// Check copies A's triangle to the result, if there is one.
  Stack a{}, b{}, result{};
  /// A solve with a factor goes forwards through L, and back through L^H. It may do only one.
  bool goes_forward = true;
  bool goes_back = true;
  /// A is seen as its transpose, and so a solve is with its conjugate.
  bool is_transposed = false;
  /// A solve or a determinant may then factor A where it lies.
  bool may_overwrite_a = false;
  bool checks_overflow = true;
  /// On the host, so many threads may each hold a copy of a matrix.
  Index most_copies = 1;
  /// Negative for no symmetry check.
  double tolerance = -1;
  double jitter = 0;
  /// If set, one for each matrix, in place of `jitter`.
  const double* jitters = nullptr;

  /// If set, it gets an entry for each matrix.
  std::int32_t* info = nullptr;
  /// If set, the matrices are judged for dependence as well. Only entries that have something to
  /// say are written, and `has_findings` with them, so a good batch costs the bus nothing.
  Finding* findings = nullptr;
  int* has_findings = nullptr;
  /// A pivot under this share of its scale calls for inverse iteration.
  double small_pivot = 0;
  /// From this eigenvalue of its scaled inverse on, a matrix counts as singular.
  double singular_eigenvalue = 0;

  [[nodiscard]] constexpr bool is_general() const { return routine >= Routine::GeneralInverse; }
  [[nodiscard]] constexpr bool is_factored() const {
    return routine == Routine::InverseFromFactor || routine == Routine::SolveWithFactor;
  }
  [[nodiscard]] constexpr bool solves() const {
    return routine == Routine::Solve || routine == Routine::MixedSolve ||
           routine == Routine::SolveWithFactor || routine == Routine::GeneralSolve;
  }
  [[nodiscard]] constexpr int substitutions() const { return goes_forward && goes_back ? 2 : 1; }
  /// Whether the result is the inverse of a positive definite matrix.
  [[nodiscard]] constexpr bool inverts() const {
    return routine == Routine::Inverse || routine == Routine::InverseFromFactor;
  }
  [[nodiscard]] constexpr bool inverts_factor() const { return inverts() || is_reversed(); }
  /// The factor of the inverse eliminates from the last row up, and numbers its findings that way.
  [[nodiscard]] constexpr bool is_reversed() const { return routine == Routine::FactorOfInverse; }
  [[nodiscard]] constexpr bool checks_symmetry() const { return tolerance >= 0; }
  [[nodiscard]] constexpr bool judges() const { return findings != nullptr && !is_factored(); }

  [[nodiscard]] constexpr Index result_rows() const {
    return routine == Routine::LogDeterminant ? 2 : n;
  }
  [[nodiscard]] constexpr Index result_cols() const {
    return routine == Routine::LogDeterminant ? 1 : solves() ? nrhs : n;
  }
  /// The columns that are solved for.
  [[nodiscard]] constexpr Index sides() const {
    return routine == Routine::LogDeterminant ? 0 : result_cols();
  }
  [[nodiscard]] constexpr double jitter_of(Index matrix) const {
    return jitters != nullptr ? jitters[matrix] : jitter;
  }
  /// The caller's number for a row of a finding, both from 0.
  [[nodiscard]] constexpr Index given_row(Index row) const {
    return is_reversed() ? n - 1 - row : row;
  }

  /// What it means that a solution has overflowed in that row.
  [[nodiscard]] constexpr Failure overflow(Index row = 0) const {
    return Failure::of(checks_overflow || !solves() ? Flaw::overflow : Flaw::none, row);
  }
  /// Whether a thread of the host factors a copy of A, and not the result.
  [[nodiscard]] constexpr bool is_copied_on_host() const {
    return is_general() || routine == Routine::Solve;
  }
  [[nodiscard]] constexpr Index most_on_host_at_once() const {
    return is_copied_on_host() && most_copies < count ? most_copies : count;
  }

  /// As tilesolve/batch.hpp lists them.
  [[nodiscard]] constexpr std::int32_t info_of(Failure failure) const {
    switch (failure.flaw()) {
      case Flaw::overflow:
        return static_cast<std::int32_t>(n + 1);
      case Flaw::pivot:
        return static_cast<std::int32_t>(given_row(failure.row()) + 1);
      case Flaw::asymmetry:
        return -1;
      case Flaw::not_finite:
        return -2;
      default:
        return 0;
    }
  }

  constexpr void deliver(Index matrix, const Finding& finding) const {
    if (info != nullptr) info[matrix] = info_of(finding.failure);
    if (findings == nullptr || !finding) return;
    findings[matrix] = finding;
    *has_findings = 1;
  }

  /// For each matrix, roughly.
  [[nodiscard]] double flops() const {
    const auto order = static_cast<double>(n);
    const double cubes = routine == Routine::Check || routine == Routine::SolveWithFactor ? 0 : 1;
    return (is_complex(precision) ? 4 : 1) * order * order *
           (cubes * order + substitutions() * static_cast<double>(solves() ? nrhs : 0));
  }

  /// The same with its loops and checks, which take the time of 200 flops for each entry.
  [[nodiscard]] double work() const { return flops() + 200 * static_cast<double>(n * n); }

  /// So many of its matrices, from `first` on. The findings are not moved along.
  [[nodiscard]] BatchCall piece(Index first, Index how_many) const {
    BatchCall part = *this;
    part.count = how_many;
    for (Stack* stack : {&part.a, &part.b, &part.result})
      *stack = from_matrix(first, *stack, precision);
    if (jitters != nullptr) part.jitters += first;
    if (info != nullptr) part.info += first;
    return part;
  }

  /// One of its square stacks, reflected about the other diagonal if the routine is reversed. That
  /// keeps the lower triangle in place.
  [[nodiscard]] Stack in_order_of_elimination(const Stack& stack) const {
    if (!is_reversed()) return stack;
    const Index last = (n - 1) * (stack.row_stride + stack.col_stride);
    return {
        static_cast<std::byte*>(stack.data) + last * static_cast<Index>(element_bytes(precision)),
        -stack.col_stride, -stack.row_stride, stack.matrix_stride};
  }
};

}  // namespace tilesolve::detail
