#include "tiles/io/replacement_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <new>
#include <random>
#include <utility>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

ReplacementFile::ReplacementFile(const std::filesystem::path& destination) {
  const auto refuse_with = [&](const std::string& cause) {
    refuse(destination, "cannot be written: " + cause);
  };
  std::error_code error;
  destination_ = std::filesystem::weakly_canonical(destination, error);  // a link stays a link
  if (error) refuse_with(error.message());
  struct stat existing {};
  const bool exists = stat(destination_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) refuse_with("it is not a regular file");
  if (exists && access(destination_.c_str(), W_OK) != 0) refuse_with("it is read-only");

  temporary_ =
      destination_.parent_path() / fmt::format(".tilesolve-{:08x}", std::random_device{}());
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_with(std::generic_category().message(errno));
  if (exists) fchmod(descriptor_, existing.st_mode & 0777U);
  stream_ = gzdopen(descriptor_, destination.extension() == ".gz" ? "wb1" : "wbT");
  if (stream_ == nullptr) {
    close(descriptor_);
    unlink(temporary_.c_str());
    throw std::bad_alloc();
  }
}

ReplacementFile::~ReplacementFile() {
  if (stream_ != nullptr) gzclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void ReplacementFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

void ReplacementFile::commit() {
  if (gzflush(stream_, Z_FINISH) != Z_OK || fsync(descriptor_) != 0) fail();
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK) fail();
  if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
}

void ReplacementFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw DeviceError(fmt::format("{}: writing failed: {}", destination_.string(), cause));
}

}  // namespace tilesolve::io
