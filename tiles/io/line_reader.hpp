#pragma once

#include <zlib.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tiles/io/text.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve::io {

/// The lines of a text file, which may be gzipped. They end in LF, CRLF or CR, and come as UTF-8
/// even if a byte-order mark says that the file is UTF-16.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20;

  explicit LineReader(std::filesystem::path path);

  /// Moves to the next line, blank or not. False at the end of the file.
  bool advance() {
    const void* end = nullptr;
    while ((end = std::memchr(&buffer_[next_], '\n', filled_ - next_)) == nullptr) {
      if (!refill()) return false;
    }
    line_ = {&buffer_[next_], static_cast<const char*>(end)};
    next_ += line_.size() + 1;
    ++number_;
    if (line_.size() > longest_line) refuse_length();
    if (line_.ends_with('\r')) line_.remove_suffix(1);
    return true;
  }

  /// Moves to the next line that is not blank.
  bool next() {
    while (advance()) {
      if (skip_blanks(line_.begin(), line_.end()) != line_.end()) return true;
    }
    return false;
  }

  /// Lasts until the next move.
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] Index number() const { return number_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The most text that a file of this size can hold.
  [[nodiscard]] double most_bytes() const;

  /// Throws InvalidArgument, with the file and the line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  bool refill();
  int read_utf16(char* to, std::size_t room);
  void end_lines_at_returns(std::size_t from);
  [[noreturn]] void refuse_length() const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::optional<std::endian> utf16_order_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::size_t filled_ = 0;
  std::string_view line_;
  Index number_ = 0;
};

}  // namespace tilesolve::io
