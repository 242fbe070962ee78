#pragma once

#include <optional>
#include <string>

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
  std::optional<double> seconds;
  std::optional<Inversion> inversion;
  std::optional<double> solve_ratio;
  std::optional<double> inverse_ratio;
  /// Of one timed inversion.
  std::optional<Index> tasks;
  std::optional<std::size_t> bytes_copied;
  std::size_t peak_device_bytes = 0;

  /// Names a check that failed, if any did.
  [[nodiscard]] std::optional<std::string> failed_check() const;
};

void print_text(const Outcome& outcome);
void print_json(const Outcome& outcome);

}  // namespace tilesolve::app
