#pragma once

#include <span>
#include <string>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// How a format spells a matrix: a header, then something for each column in turn.
struct Writer {
  std::string (*header)(const Header& shape);
  void (*append_column)(std::string& out, std::span<const Value> column, Precision precision);
  /// It is given the columns of the adjoint.
  bool by_rows = false;
};

extern const Writer matrix_market_writer;
extern const Writer npy_writer;

}  // namespace tilesolve::io
