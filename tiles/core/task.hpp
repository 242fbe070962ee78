#pragma once

#include <array>
#include <optional>
#include <span>

#include "tiles/core/block.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail {

enum class Access { Read, Write, ReadWrite };

/// The dimensions of C(m, n) += A(m, k) B(k, n). A task may be cut along any of them, so long as
/// every operand that has the axis is cut alike.
enum class Axis { m, n, k };

enum class Urgency {
  None,
  /// Runs at high priority once it is ready, since it is many small launches.
  HighPriority,
  /// Also is submitted early, with all that it waits for, since later steps wait for it.
  Urgent,
};

struct Operand {
  Block block;
  Access access = Access::Read;
  /// Of the block as it is seen.
  Axis row_axis = Axis::m;
  Axis col_axis = Axis::n;
  /// The stored entries that the kernel touches.
  Part part = Part::Full;
};

/// A kernel on rectangles of tiles, before any device has been chosen for it.
/// The last operand is its result, which BLAS kernels see plainly.
struct Task {
  Operation operation;
  std::array<Operand, max_operands> operand_array{};
  int operand_count = 0;
  /// An input that is larger than the result, and so stays where it is while the result travels.
  std::optional<int> stationary_input{};
  Urgency urgency = Urgency::None;
  /// The routine that it is part of, for profiles and pictures.
  const char* stage = "";
  /// Numbers the stages of a flow, and the rounds of a stage's outer loop.
  int stage_number = 0;
  Index step = 0;
  /// It is a whole stage, and each tile along k is a step.
  bool steps_along_k = false;
  /// It helps to factor or invert a positive definite matrix. There residues meet Cholesky's own
  /// error bound, and an entry that is not finite ends in an error.
  bool in_cholesky = false;
  /// The guard of residues has found that they would be less accurate.
  bool stays_native = false;
  /// It may be dropped once a potrf of its flow has failed.
  bool stops_at_failed_pivot = false;

  [[nodiscard]] std::span<const Operand> operands() const {
    return {operand_array.data(), static_cast<std::size_t>(operand_count)};
  }
  [[nodiscard]] std::span<Operand> operands() {
    return {operand_array.data(), static_cast<std::size_t>(operand_count)};
  }
  [[nodiscard]] const KernelFacts& facts() const { return facts_of(operation.kernel); }
  [[nodiscard]] bool is_on_panel() const { return facts().kind == KernelFacts::Kind::panel; }
  [[nodiscard]] bool is_urgent() const { return urgency == Urgency::Urgent; }
  [[nodiscard]] const Operand& last() const { return operands().back(); }
  /// The operand whose owner runs the task.
  [[nodiscard]] const Operand& anchor() const {
    return operands()[stationary_input.value_or(operand_count - 1)];
  }
  /// Where it has to run instead, if an operand cannot travel.
  [[nodiscard]] std::optional<int> fixed_device() const {
    for (const Operand& operand : operands()) {
      if (operand.block.matrix->fixed_device) return operand.block.matrix->fixed_device;
    }
    return std::nullopt;
  }
};

}  // namespace tilesolve::detail
