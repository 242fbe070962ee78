#pragma once

#include <string>
#include <string_view>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// How a format spells a matrix: a beginning, then its lines in turn.
struct Writer {
  bool by_rows;
  std::string (*beginning)(const Header& header);
  /// The columns of `lines` are whole, and have no gaps between them. The result lies in `text`,
  /// or in the patch itself.
  std::string_view (*spell)(const Header& header, const AnyPatch& lines, std::string& text);
};

extern const Writer npy_writer;
extern const Writer matrix_market_writer;
extern const Writer csv_writer;
extern const Writer tsv_writer;

}  // namespace tilesolve::io
