#pragma once

#include <complex>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tilesolve/errors.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::io {

/// Holds an entry of any file.
using Value = std::complex<double>;

/// A rectangle of a matrix, with its values column by column. Indices are the whole matrix's.
class Patch {
 public:
  Patch(Index first_row, Index first_col, Index height, Index width)
      : row(first_row), col(first_col), rows(height), cols(width), values(height * width) {}

  Value& operator()(Index i, Index j) { return values[i - row + (j - col) * rows]; }

  /// Zeros, in the place across the diagonal.
  [[nodiscard]] Patch opposite() const { return {col, row, cols, rows}; }

  /// Calls `visit(i, j)` for each entry.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (Index j = col; j < col + cols; ++j) {
      for (Index i = row; i < row + rows; ++i) visit(i, j);
    }
  }

  Index row, col, rows, cols;
  std::vector<Value> values;
};

struct Header {
  Index rows = 0;
  Index cols = 0;
  Precision precision = Precision::Double;
  bool is_vector = false;

  bool operator==(const Header&) const = default;
};

/// The entries of a file, in any order. Opening one reads only its header.
class Reader {
 public:
  virtual ~Reader() = default;
  [[nodiscard]] virtual Header header() const = 0;
  /// `patch` comes in as zeros.
  virtual void read(Patch& patch) = 0;
};

std::unique_ptr<Reader> open_npy(const std::filesystem::path& path);
std::unique_ptr<Reader> open_matrix_market(const std::filesystem::path& path);

[[noreturn]] inline void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw InvalidArgument(path.string() + ": " + cause);
}

}  // namespace tilesolve::io
