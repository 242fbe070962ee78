#include "tiles/io/save_together.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <optional>

#include "tiles/io/own_tiles.hpp"
#include "tiles/io/replacement_file.hpp"

namespace tilesolve::io {
namespace {

// One rank's way into the new file.
class SharedFile {
 public:
  SharedFile(const std::string& name, const std::filesystem::path& destination)
      : destination_(destination), descriptor_(open(name.c_str(), O_WRONLY | O_CLOEXEC)) {
    if (descriptor_ >= 0) return;
    const std::string cause = system_cause();
    refuse(destination,
           "cannot be written, and must be in a folder that all ranks share: " + cause);
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() { close(descriptor_); }

  // What no rank writes is zero.
  void resize(Index bytes) const {
    if (ftruncate(descriptor_, bytes) != 0) fail();
  }

  void write(Index offset, const void* bytes, Index count) const {
    for (Index done = 0; done < count;) {
      const Index more =
          pwrite(descriptor_, static_cast<const char*>(bytes) + done, count - done, offset + done);
      if (more < 0 && errno != EINTR) fail();
      done += std::max<Index>(more, 0);
    }
  }

  void flush() const {
    if (fsync(descriptor_) != 0) fail();
  }

 private:
  [[noreturn]] void fail() const { fail_to_write(destination_); }

  const std::filesystem::path& destination_;
  int descriptor_;
};

template <Element T>
void write_own_tiles(const SharedFile& file, Index start, Form form, Uplo uplo, const Matrix& a) {
  constexpr Index entry_bytes = sizeof(T);
  const auto write_lines = [&, length = a.cols()](const Patch<T>& lines) {
    for (Index row = lines.cols.begin; row < lines.cols.end; ++row) {
      file.write(start + (row * length + lines.rows.begin) * entry_bytes, lines.column(row),
                 lines.rows.size() * entry_bytes);
    }
  };
  const bool is_triangle = form == Form::triangular || form == Form::hermitian;
  PatchBuffer<T> buffer;
  for (const Patch<T>& tile : own_tiles<T>(a, is_triangle ? std::optional(uplo) : std::nullopt)) {
    const bool is_cut = is_triangle && tile.rows.begin == tile.cols.begin;
    const Patch<T> lines = buffer.patch(tile.cols, tile.rows);
    transpose(tile, lines);
    if (is_cut) complete_diagonal_block(lines, form, uplo == Uplo::Upper);
    write_lines(lines);
    if (form != Form::hermitian || is_cut) continue;
    // The tile's columns are the conjugates of its mirror image's rows.
    const Patch<T> image = buffer.patch(tile.rows, tile.cols);
    tile.for_each([&](Index i, Index j) { image(i, j) = detail::conjugate(tile(i, j)); });
    write_lines(image);
  }
}

}  // namespace

void save_together(const std::filesystem::path& path, const std::string& beginning, Form form,
                   Uplo uplo, const Matrix& a) {
  const Context context = a.context();
  const Index start = std::ssize(beginning);
  std::unique_ptr<ReplacementFile> replacement;
  context.together([&] {
    if (context.rank() != 0) return;
    replacement = std::make_unique<ReplacementFile>(path, true);
    const SharedFile file(replacement->shared_name(), path);
    file.write(0, beginning.data(), start);
    file.resize(start + a.rows() * a.cols() * detail::element_bytes(a.precision()));
  });
  const std::string name =
      detail::from_first_rank(context, replacement ? replacement->shared_name() : "");
  context.together([&] {
    const SharedFile file(name, path);
    detail::with_element_type(a.precision(),
                              [&]<class T>() { write_own_tiles<T>(file, start, form, uplo, a); });
    file.flush();
  });
  context.together([&] {
    if (!replacement) return;
    replacement->finish();
    ReplacementFile::replace_together({&replacement, 1});
  });
}

}  // namespace tilesolve::io
