#pragma once

#include <span>
#include <string>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// How a format spells a Hermitian matrix: a header, then something for each column in turn.
struct Writer {
  std::string (*header)(Index n, Precision precision);
  void (*append_column)(std::string& out, std::span<const Value> column, Precision precision);
};

extern const Writer matrix_market_writer;
extern const Writer npy_writer;

}  // namespace tilesolve::io
