#include "tiles/io/replacement_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <new>
#include <random>
#include <utility>

#include "tiles/io/refusal.hpp"
#include "tiles/io/text.hpp"

namespace tilesolve::io {
namespace {

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// So that a link stays a link, even one whose target is still to be made.
std::filesystem::path behind_links(std::filesystem::path path, std::error_code& error) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links && is_symlink(path, error); ++link) {
    path = path.parent_path() / read_symlink(path, error);
  }
  path = absolute(path, error);
  return error ? path : weakly_canonical(path, error);
}

// In a folder like /tmp, only an owner may replace a file.
bool is_anothers(const struct stat& file, const std::filesystem::path& folder_path) {
  struct stat folder {};
  const uid_t user = geteuid();
  return stat(folder_path.c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0 && user != 0 &&
         user != file.st_uid && user != folder.st_uid;
}

}  // namespace

ReplacementFile::ReplacementFile(const std::filesystem::path& destination, bool shared) {
  const auto refuse_with = [&](const std::string& cause) {
    refuse(destination, "cannot be written: " + cause);
  };
  std::error_code error;
  destination_ = behind_links(destination, error);
  if (error) refuse_with(error.message());
  struct stat existing {};
  const bool exists = stat(destination_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) refuse_with("it is not a regular file");
  if (exists && access(destination_.c_str(), W_OK) != 0) refuse_with("it is read-only");
  if (exists && is_anothers(existing, destination_.parent_path())) {
    refuse_with("it belongs to another user");
  }

  const bool gzipped = lower_case(destination.extension().string()) == ".gz";
  create(exists ? 0600 : 0666, shared);
  if (descriptor_ < 0) refuse_with(system_cause());
  if (exists) fchmod(descriptor_, existing.st_mode & 0777U);
  stream_ = gzdopen(descriptor_, gzipped ? "wb1" : "wbT");
  if (stream_ == nullptr) {
    close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
    throw std::bad_alloc();
  }
}

void ReplacementFile::create(mode_t mode, bool named) {
  if (!named)
    descriptor_ = open(destination_.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  if (descriptor_ >= 0 && access(link_to(descriptor_).c_str(), F_OK) == 0) return;
  if (descriptor_ >= 0) close(descriptor_);
  temporary_ = spare_name();  // as on NFS
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

std::filesystem::path ReplacementFile::spare_name() const {
  return destination_.parent_path() / fmt::format(".tilesolve-{:08x}", std::random_device{}());
}

ReplacementFile::~ReplacementFile() {
  if (stream_ != nullptr) gzclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (!old_.empty()) unlink(old_.c_str());
}

void ReplacementFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
  // The disk works while the next lines are made, and leaves little for finish() to wait for.
  bytes_since_flush_ += bytes.size();
  if (bytes_since_flush_ < std::size_t{16} << 20) return;
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  bytes_since_flush_ = 0;
}

void ReplacementFile::finish() {
  if (gzflush(stream_, Z_FINISH) != Z_OK || fsync(descriptor_) != 0) fail();
}

// A link cannot replace a file, and a rename needs a name.
void ReplacementFile::close_under_a_name() {
  if (temporary_.empty()) {
    std::filesystem::path name = spare_name();
    const std::string link = link_to(descriptor_);
    if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
    temporary_ = std::move(name);
  }
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK) fail();
}

// A file system without hard links can still be written to, but cannot undo.
void ReplacementFile::keep_old() {
  std::filesystem::path name = spare_name();
  if (link(destination_.c_str(), name.c_str()) == 0) old_ = std::move(name);
  is_new_ = old_.empty() && errno == ENOENT;
}

void ReplacementFile::restore_old() {
  if (is_new_) unlink(destination_.c_str());
  if (!old_.empty()) rename(std::exchange(old_, {}).c_str(), destination_.c_str());
}

void ReplacementFile::replace_together(std::span<const std::unique_ptr<ReplacementFile>> files) {
  for (const auto& file : files) {
    file->close_under_a_name();
    if (file != files.back()) file->keep_old();
  }
  for (std::size_t done = 0; done < files.size(); ++done) {
    ReplacementFile& file = *files[done];
    if (rename(file.temporary_.c_str(), file.destination_.c_str()) != 0) {
      const int cause = errno;
      while (done > 0) files[--done]->restore_old();
      errno = cause;
      file.fail();
    }
    file.temporary_.clear();
  }
}

void ReplacementFile::fail() const { fail_to_write(destination_); }

}  // namespace tilesolve::io
