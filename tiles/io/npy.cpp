#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "tiles/io/binary_reader.hpp"
#include "tiles/io/numbers.hpp"
#include "tiles/io/writer.hpp"

namespace tilesolve::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

// float16. Like the small integers, it is promoted by a unary plus.
struct Half {
  std::uint16_t bits;

  float operator+() const {
    const int exponent = (bits >> 10) & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 == 0 ? size : -size;
  }
};

struct NpyType {
  std::string_view code;
  Encoding encoding;
};

template <class Number>
constexpr NpyType npy_type(std::string_view code, Precision precision = Precision::Double) {
  return {code, encoding_of<Number>(precision)};
}

// The first four are in the order of Precision.
constexpr std::array npy_types{npy_type<float>("f4", Precision::Single),
                               npy_type<double>("f8"),
                               npy_type<std::complex<float>>("c8", Precision::ComplexSingle),
                               npy_type<std::complex<double>>("c16", Precision::ComplexDouble),
                               npy_type<Half>("f2", Precision::Single),
                               npy_type<std::int8_t>("i1"),
                               npy_type<std::int16_t>("i2"),
                               npy_type<std::int32_t>("i4"),
                               npy_type<std::int64_t>("i8"),
                               npy_type<std::uint8_t>("b1"),
                               npy_type<std::uint8_t>("u1"),
                               npy_type<std::uint16_t>("u2"),
                               npy_type<std::uint32_t>("u4"),
                               npy_type<std::uint64_t>("u8")};

class Npy final : public BinaryReader {
 public:
  explicit Npy(const std::filesystem::path& path) : BinaryReader(path) {
    const std::string dictionary = read_dictionary();
    read_type(field(dictionary, "descr", "'\"", "'\""));
    const std::string_view order = value_of(dictionary, "fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) refuse_field("fortran_order");
    read_shape(field(dictionary, "shape", "(", ")"));
    header_.by_rows = order.starts_with("False") && header_.cols != 1;

    const Index present = file_size() - data_offset_;
    const double needed = static_cast<double>(header_.rows) * static_cast<double>(header_.cols) *
                          static_cast<double>(encoding_.bytes);
    if (needed > static_cast<double>(present)) {
      refuse(path, fmt::format("the file is cut short: {} x {} entries take {:.0f} bytes, and it "
                               "has {}",
                               header_.rows, header_.cols, needed, present));
    }
  }

 private:
  std::string take_bytes(Index count) {
    if (count > file_size() - data_offset_) refuse(path(), "the header is cut short");
    std::string bytes(count, '\0');
    read_bytes(data_offset_, count, bytes.data());
    data_offset_ += count;
    return bytes;
  }

  std::string read_dictionary() {
    const std::string preamble = take_bytes(magic.size() + 2);
    if (!preamble.starts_with(magic)) refuse(path(), "this is not a .npy file");
    const int version = static_cast<unsigned char>(preamble[magic.size()]);
    if (version < 1 || version > 3) {
      refuse(path(), fmt::format("version {} of the .npy format is not supported", version));
    }
    const std::string length_bytes = take_bytes(version == 1 ? 2 : 4);
    Index length = 0;
    for (std::size_t i = 0; i < length_bytes.size(); ++i) {
      length |= Index{static_cast<unsigned char>(length_bytes[i])} << (8 * i);
    }
    constexpr Index longest = 10000;  // NumPy's own limit
    if (length > longest) refuse(path(), "the header is too long to be that of a matrix");
    return take_bytes(length);
  }

  [[noreturn]] void refuse_field(const char* key) const {
    refuse(path(), fmt::format("the header has no '{}' of a plain numeric array", key));
  }

  // All that follows the key and its colon.
  [[nodiscard]] std::string_view value_of(std::string_view dictionary, const char* key) const {
    for (const char quote : {'\'', '"'}) {
      const std::string quoted = fmt::format("{0}{1}{0}", quote, key);
      const std::size_t at = dictionary.find(quoted);
      if (at == std::string::npos) continue;
      const std::string_view rest = trimmed(dictionary.substr(at + quoted.size()));
      if (rest.starts_with(':')) return trimmed(rest.substr(1));
    }
    refuse_field(key);
  }

  // The value, between one of `openers` and one of `closers`.
  [[nodiscard]] std::string_view field(std::string_view dictionary, const char* key,
                                       const char* openers, const char* closers) const {
    const std::string_view value = value_of(dictionary, key);
    const std::size_t end = value.find_first_of(closers, 1);
    if (value.find_first_of(openers) != 0 || end == std::string::npos || end == 1)
      refuse_field(key);
    return value.substr(1, end - 1);
  }

  void read_type(std::string_view description) {
    const auto* found = std::ranges::find(npy_types, description.substr(1), &NpyType::code);
    if (found == npy_types.end() || description.find_first_of("<>|=") != 0) {
      refuse(path(), fmt::format("the type {} is not supported; save the array as float64",
                                 excerpt(description)));
    }
    encoding_ = found->encoding;
    header_.precision = encoding_.precision;
    swapped_ = description[0] == (native_order == '<' ? '>' : '<');
  }

  void read_shape(std::string_view shape) {
    std::vector<Index> sides;
    for (std::string_view rest = trimmed(shape); !rest.empty();) {
      const std::size_t comma = std::min(rest.find(','), rest.size() - 1);
      std::string_view side = trimmed(rest.substr(0, rest.find(',')));
      if (side.ends_with('L')) side.remove_suffix(1);  // from Python 2
      sides.push_back(parse_integer(side).value_or(-1));
      rest = trimmed(rest.substr(comma + 1));
    }
    if (sides.empty() || sides.size() > 2 || std::ranges::min(sides) < 0) {
      refuse(path(), fmt::format("the shape {} is not that of a matrix", excerpt(shape)));
    }
    header_.is_vector = sides.size() == 1;
    header_.rows = sides[0];
    header_.cols = header_.is_vector ? 1 : sides[1];
  }
};

std::string npy_beginning(const Header& header) {
  // Always this long, which is aligned and has room for any shape.
  constexpr std::size_t total = 128;
  constexpr std::size_t length = total - magic.size() - 4;
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},{}), }}", native_order,
                  npy_types.at(static_cast<std::size_t>(header.precision)).code, header.rows,
                  header.is_vector ? "" : fmt::format(" {}", header.cols));
  return std::string(magic) + std::string{1, 0, static_cast<char>(length), 0} +
         fmt::format("{:<{}}\n", dictionary, length - 1);
}

std::string_view npy_bytes(const Header& /*header*/, const AnyPatch& lines, std::string& /*text*/) {
  return std::visit(
      [](const auto& patch) {
        return std::string_view(reinterpret_cast<const char*>(patch.data),
                                patch.rows.size() * patch.cols.size() * sizeof(*patch.data));
      },
      lines);
}

}  // namespace

std::unique_ptr<Reader> open_npy(const std::filesystem::path& path) {
  return std::make_unique<Npy>(path);
}

// In C's order, which most programs expect.
const Writer npy_writer{true, npy_beginning, npy_bytes};

}  // namespace tilesolve::io
