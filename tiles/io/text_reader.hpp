#pragma once

#include <vector>

#include "tiles/io/parsed_values.hpp"
#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// Text that has been parsed into memory: the stored part of each line, one after the other.
class TextReader : public Reader {
 protected:
  TextReader(const std::filesystem::path& path, std::size_t room)
      : Reader(path, {.by_rows = true}), values_(path, room) {}

  ParsedValues values_;
  /// Each line's place in the file, if they are not in order.
  std::vector<Index> places_;

 private:
  // Where the line's entry 0 lies, or would if it were stored.
  [[nodiscard]] Index start_of(Index line) const {
    const Index triangle = line * (line + 1) / 2;
    if (header_.stored == Uplo::Upper) return triangle;
    const Index whole_lines = (places_.empty() ? line : places_[line]) * header_.line_length();
    return header_.stored == Uplo::Lower ? whole_lines - triangle : whole_lines;
  }

  void read_stored(const AnyPatch& patch) final {
    std::visit(
        [&](const auto& to) {
          for (Index j = to.cols.begin; j < to.cols.end; ++j) {
            const Span run = to.rows.within(stored_part(j));
            if (run.size() > 0)
              values_.copy(start_of(j) + run.begin, run.size(), &to(run.begin, j));
          }
        },
        patch);
  }
};

}  // namespace tilesolve::io
