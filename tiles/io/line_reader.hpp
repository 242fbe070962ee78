#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilesolve/types.hpp"

namespace tilesolve::io {

/// The lines of a text file, which may be gzipped, as words.
class LineReader {
 public:
  explicit LineReader(std::filesystem::path path);

  /// Moves to the next line that is not blank. False at the end of the file.
  bool next();
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  [[nodiscard]] Index integer(std::size_t word) const;
  /// Takes Fortran's D for E too.
  [[nodiscard]] double number(std::size_t word) const;

  /// Throws InvalidArgument, with the file and the line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  std::optional<std::string_view> read_line();

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::vector<char> buffer_;
  std::vector<std::string_view> words_;
  Index line_number_ = 0;
};

/// A piece of a file, short and safe enough to show in a message.
std::string excerpt(std::string_view text);

}  // namespace tilesolve::io
