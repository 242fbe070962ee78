#pragma once

#include <memory>
#include <optional>

#include "apps/options.hpp"

namespace tilesolve::app {

/// The matrices that the options name. Throws InvalidArgument if they cannot be used together.
struct Problem {
  explicit Problem(const Options& options);

  std::unique_ptr<Source> source;
  std::optional<GeneralMatrixFile> rhs;
  Index n;
  Precision precision;
  Names names;
};

/// A, with this jitter rather than the options' own.
std::unique_ptr<Source> open_source(const Options& options, double jitter);

}  // namespace tilesolve::app
