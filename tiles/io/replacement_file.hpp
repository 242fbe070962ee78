#pragma once

#include <zlib.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace tilesolve::io {

/// Is written beside its destination, and takes its place only in commit(). Until then it has no
/// name, where the file system allows, so that not even a killed process leaves anything behind.
class ReplacementFile {
 public:
  /// Throws InvalidArgument if the destination cannot be written. A .gz name gets gzip data.
  /// A `shared` file has a name from the start, by which other processes can write parts of it.
  explicit ReplacementFile(const std::filesystem::path& destination, bool shared = false);
  ~ReplacementFile();
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;

  [[nodiscard]] const std::filesystem::path& shared_name() const { return temporary_; }

  /// These throw DeviceError if the disk fails.
  void write(std::string_view bytes);
  void commit();

 private:
  void create(mode_t mode, bool named);
  [[nodiscard]] std::filesystem::path spare_name() const;
  [[noreturn]] void fail() const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // empty while it has no name
  int descriptor_ = -1;
  std::size_t bytes_since_flush_ = 0;
  gzFile stream_ = nullptr;
};

}  // namespace tilesolve::io
