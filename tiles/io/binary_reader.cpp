#include "tiles/io/binary_reader.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace tilesolve::io {
namespace {

constexpr const char* changed_in_use = "the file changed while it was in use";

template <class Word, class Swap>
void swap_words(char* bytes, Index count, Swap swap) {
  for (char* at = bytes; at != bytes + count; at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, at, sizeof(Word));
    word = swap(word);
    std::memcpy(at, &word, sizeof(Word));
  }
}

void swap_byte_order(char* bytes, Index count, Index width) {
  if (width == 2)
    swap_words<std::uint16_t>(bytes, count, [](auto x) { return __builtin_bswap16(x); });
  if (width == 4)
    swap_words<std::uint32_t>(bytes, count, [](auto x) { return __builtin_bswap32(x); });
  if (width == 8)
    swap_words<std::uint64_t>(bytes, count, [](auto x) { return __builtin_bswap64(x); });
}

}  // namespace

BinaryReader::BinaryReader(const std::filesystem::path& path)
    : Reader(path), file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  if (!file_) refuse(path, system_cause());
  stamp_ = stamp();
}

BinaryReader::Stamp BinaryReader::stamp() const {
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0) refuse(path(), system_cause());
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void BinaryReader::prepare() {
  if (stamp() != stamp_) refuse(path(), changed_in_use);
}

void BinaryReader::read_bytes(Index offset, Index count, char* out) const {
  for (Index done = 0; done < count;) {
    const Index more = pread(fileno(file_.get()), out + done, count - done, offset + done);
    if (more == 0) refuse(path(), changed_in_use);
    if (more < 0 && errno != EINTR) {
      throw DeviceError(fmt::format("{}: reading failed: {}", path().string(), system_cause()));
    }
    done += std::max<Index>(more, 0);
  }
}

template <Element T>
void BinaryReader::read_run(Index first, Index count, T* out) {
  const bool as_it_is = encoding_.is_element && encoding_.precision == precision_of<T>;
  const Index part_bytes = encoding_.bytes / (is_complex(encoding_.precision) ? 2 : 1);
  for_each_piece({0, count}, Index{1} << 16, [&](Span piece) {
    const Index size = piece.size() * encoding_.bytes;
    if (!as_it_is && size > std::ssize(bytes_)) bytes_.resize(size);
    char* bytes = as_it_is ? reinterpret_cast<char*>(out + piece.begin) : bytes_.data();
    read_bytes(data_offset_ + (first + piece.begin) * encoding_.bytes, size, bytes);
    if (swapped_) swap_byte_order(bytes, size, part_bytes);
    if (as_it_is) return;
    std::get<Encoding::Decoder<T>>(encoding_.decode)(bytes, piece.size(), out + piece.begin);
  });
}

void BinaryReader::read_stored(const AnyPatch& patch) {
  const Index length = header_.line_length();
  const auto start_of = [&](Index line) {
    return header_.stored == Uplo::Upper ? line * (line + 1) / 2 : line * length;
  };
  std::visit(
      [&](const auto& to) {
        if (!header_.stored && to.rows.size() == length && to.ld == length) {
          return read_run(start_of(to.cols.begin), length * to.cols.size(), to.data);
        }
        for (Index j = to.cols.begin; j < to.cols.end; ++j) {
          const Span run = to.rows.within(stored_part(j));
          if (run.size() > 0) read_run(start_of(j) + run.begin, run.size(), &to(run.begin, j));
        }
      },
      patch);
}

}  // namespace tilesolve::io
