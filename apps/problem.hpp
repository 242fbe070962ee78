#pragma once

#include <memory>
#include <optional>

#include "apps/options.hpp"
#include "apps/outcome.hpp"

namespace tilesolve::app {

/// The matrices that the options name. Throws InvalidArgument if they cannot be used together.
struct Problem {
  explicit Problem(const Options& options);

  /// A, with this jitter rather than the options' own.
  [[nodiscard]] std::unique_ptr<Source> with_jitter(double jitter) const;

  TestMatrix::Kind matrix;
  std::optional<MatrixFile> file;
  std::unique_ptr<Source> source;
  std::optional<GeneralMatrixFile> rhs;
  Index n;
  Precision precision = Precision::Double;
  Names names;
  InputFiles files;
};

/// The same for LU and QR.
struct GeneralProblem {
  explicit GeneralProblem(const Options& options);

  std::unique_ptr<GeneralSource> source;
  std::optional<GeneralMatrixFile> rhs;
  Index rows;
  Index cols;
  Precision precision = Precision::Double;
  Names names;
  InputFiles files;
};

}  // namespace tilesolve::app
