#pragma once

#include <vector>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// Whether that triangle of a square file is zero beside the diagonal, and the other is not.
bool has_entries_only_outside(Reader& reader, Uplo triangle);

/// Finds the pair of entries that is furthest from Hermitian. Indices are a Reader's.
class SymmetryCheck {
 public:
  explicit SymmetryCheck(Reader& reader) : reader_(reader) {}

  /// `image` is the conjugate of entry (j, i).
  template <Element T>
  void compare(Index i, Index j, T value, T image) {
    if (value == image) return;
    if (scales_.empty()) read_scales();
    const double tolerance = of_entry * std::max(std::abs(value), std::abs(image)) +
                             of_diagonal * scales_[i] * scales_[j];
    const double difference = std::abs(value - image);
    if (difference > worst_.excess * tolerance) worst_ = {difference / tolerance, i, j};
  }

  /// The same for a run down column `j`. A quick test passes nearly all of those.
  template <Element T>
  void compare(Span rows, Index j, const T* values, const T* images) {
    if (scales_.empty()) read_scales();
    const double bound = of_diagonal * scales_[j];
    const double* scales = &scales_[rows.begin];
    Index doubtful = 0;
    for (Index i = 0; i < rows.size(); ++i) {
      const T difference = values[i] - images[i];
      const double size = std::abs(std::real(difference)) + std::abs(std::imag(difference));
      doubtful += size > bound * scales[i] ? 1 : 0;
    }
    if (doubtful == 0) return;
    for (Index i = 0; i < rows.size(); ++i) compare(rows.begin + i, j, values[i], images[i]);
  }

  [[nodiscard]] bool found_only_equals() const { return scales_.empty(); }

  /// Throws InvalidArgument if a pair differed by more than rounding.
  void require_symmetry() const;

 private:
  // Rounding is that of six printed digits, or of a long sum in single precision.
  static constexpr double of_entry = 2e-5;
  static constexpr double of_diagonal = 1e-5;

  struct Mismatch {
    double excess = 1;  // over the tolerance
    Index i = -1;
    Index j = -1;
  };

  void read_scales();
  [[nodiscard]] std::string advice() const;

  Reader& reader_;
  std::vector<double> scales_;
  Mismatch worst_;
};

}  // namespace tilesolve::io
