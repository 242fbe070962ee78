#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tilesolve::io {

/// Is written beside its destination, and takes its place only in replace_together(). Until then it
/// has no name, where the file system allows, so that a killed process leaves nothing behind.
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
  /// Puts what was written on the disk. Nothing may follow.
  void finish();

  /// Renames finished files into place. If one fails, those before it are put back.
  static void replace_together(std::span<const std::unique_ptr<ReplacementFile>> files);

 private:
  void close_under_a_name();
  void keep_old();
  void restore_old();
  void create(mode_t mode, bool named);
  [[nodiscard]] std::filesystem::path spare_name() const;
  [[noreturn]] void fail() const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // empty while it has no name
  std::filesystem::path old_;        // a second name of the file that is replaced
  bool is_new_ = false;
  int descriptor_ = -1;
  std::size_t bytes_since_flush_ = 0;
  gzFile stream_ = nullptr;
};

}  // namespace tilesolve::io
