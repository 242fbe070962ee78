#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "tiles/io/line_reader.hpp"

namespace tilesolve::io {

/// The lines of a table, joined where a quoted name holds a line break.
class RecordReader {
 public:
  enum class Kind { cells, blank, comment, empty_row };

  explicit RecordReader(const std::filesystem::path& path) : lines_(path) {}

  /// False at the end of the file.
  bool advance();
  /// Moves to the next record that has cells, and is not above that line.
  bool next_from(Index line) {
    while (advance()) {
      if (kind_ == Kind::cells && line_ >= line) return true;
    }
    return false;
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Index line() const { return line_; }

 private:
  [[nodiscard]] Kind classify() const;
  void join_quoted_lines();

  LineReader lines_;
  std::string joined_;
  std::string_view text_;
  Index line_ = 0;
  Kind kind_ = Kind::blank;
  // Column names like "#1", whose rows are not comments.
  std::unordered_set<std::string> marked_names_;
};

struct Record {
  Index line = 0;
  std::string text;
  /// What follows the # of a comment just above it.
  std::string comment{};
};

/// What is known of a table's records before a reading is chosen.
struct Sample {
  /// The first ones, and the last.
  std::vector<Record> records;
  Index count = 0;

  /// Whether a line was passed over below this record.
  [[nodiscard]] bool is_apart(std::size_t at) const {
    return at + 1 < records.size() && records[at].line + 1 < records[at + 1].line;
  }
};

/// Refuses a file that is empty, or is not text.
Sample sample_of(const std::filesystem::path& path);

}  // namespace tilesolve::io
