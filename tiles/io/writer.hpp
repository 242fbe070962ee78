#pragma once

#include <string>
#include <string_view>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// What a file gets of a matrix.
enum class Form { general, vector, triangular, hermitian };

/// Fills in a square of lines on the diagonal, which have their entries from the diagonal on if
/// `stores_late`, and otherwise up to it.
template <Element T>
void complete_diagonal_block(const Patch<T>& block, Form form, bool stores_late) {
  const bool hermitian = form == Form::hermitian;
  block.for_each([&](Index i, Index j) {
    if (stores_late ? i < j : i > j) block(i, j) = hermitian ? detail::conjugate(block(j, i)) : T{};
    if (i == j && hermitian) block(i, j) = std::real(block(i, j));
  });
}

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
