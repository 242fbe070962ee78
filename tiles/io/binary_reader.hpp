#pragma once

#include <cstdio>
#include <cstring>
#include <tuple>
#include <vector>

#include "tiles/io/reader.hpp"

namespace tilesolve::io {

/// How a binary file spells an entry.
struct Encoding {
  template <Element T>
  using Decoder = void (*)(const char* bytes, Index count, T* out);

  Index bytes;
  /// The precision that holds it, and whether that has the same bits.
  Precision precision;
  bool is_element;
  std::tuple<Decoder<float>, Decoder<double>, Decoder<std::complex<float>>, Decoder<Value>> decode;
};

template <class Number, Element T>
void decode_numbers(const char* bytes, Index count, T* out) {
  for (Index i = 0; i < count; ++i) {
    Number number{};
    std::memcpy(&number, bytes + i * sizeof(Number), sizeof(Number));
    out[i] = converted<T>(+number);
  }
}

template <class Number>
constexpr Encoding encoding_of(Precision precision) {
  return {sizeof(Number),
          precision,
          Element<Number>,
          {decode_numbers<Number, float>, decode_numbers<Number, double>,
           decode_numbers<Number, std::complex<float>>, decode_numbers<Number, Value>}};
}

/// A file whose lines follow each other with no gap. It stays open, so replacing it does no harm.
/// It is read and not mapped, because a mapped file that shrinks kills the process.
class BinaryReader : public Reader {
 public:
  void prepare() override;

 protected:
  explicit BinaryReader(const std::filesystem::path& path);

  [[nodiscard]] Index file_size() const { return std::get<0>(stamp_); }
  void read_bytes(Index offset, Index count, char* out) const;

  Encoding encoding_{};
  bool swapped_ = false;
  Index data_offset_ = 0;

 private:
  using Stamp = std::tuple<Index, Index, Index>;  // the size, and the time of the last change

  void read_stored(const AnyPatch& patch) override;
  template <Element T>
  void read_run(Index first, Index count, T* out);
  [[nodiscard]] Stamp stamp() const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Stamp stamp_;
  std::vector<char> bytes_;
};

}  // namespace tilesolve::io
