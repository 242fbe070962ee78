#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tilesolve/tilesolve.hpp"

namespace tilesolve::app {

/// What a run found. A field is empty if it was not computed.
struct Outcome {
  Index n = 0;
  Index tile_size = 0;
  Precision precision = Precision::Double;
  Backend backend = Backend::Cpu;
  Grid grid;
  /// Set if the matrix was refused for its values.
  std::optional<NumericalError> refusal;
  std::optional<Index> right_hand_sides;
  std::optional<double> jitter;
  /// What was timed, by ScaLAPACK's name for it.
  const char* routine = "";
  double flops = 0;
  std::optional<double> seconds;
  std::optional<double> log_determinant;
  std::optional<double> trace_of_inverse;
  std::optional<MixedSolution> mixed;
  std::optional<double> rcond;
  /// The checks find this, to warn by it.
  std::optional<double> scaled_rcond;
  std::optional<double> solve_ratio;
  std::optional<double> inverse_ratio;
  /// Of one timed run.
  std::optional<Index> tasks;
  std::optional<std::size_t> bytes_copied;
  std::size_t peak_device_bytes = 0;

  /// Names a check that failed, if any did.
  [[nodiscard]] std::optional<std::string> failed_check() const;
  [[nodiscard]] std::vector<std::string> warnings() const;
};

const char* name_of(Backend backend);
std::string name_of(Grid grid);

void print_text(const Outcome& outcome);
void print_json(const Outcome& outcome);

}  // namespace tilesolve::app
