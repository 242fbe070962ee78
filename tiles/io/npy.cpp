#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <regex>

#include "tiles/core/scalar.hpp"
#include "tiles/io/line_reader.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/writer.hpp"

namespace tilesolve::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

template <class T>
Value decode(const char* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof(T));
  return {static_cast<double>(std::real(value)), static_cast<double>(std::imag(value))};
}

struct Type {
  std::string_view code;
  Index bytes;
  Precision precision;
  Value (*decode)(const char*);
};

template <class T>
constexpr Type type(std::string_view code, Precision precision = Precision::Double) {
  return {code, sizeof(T), precision, decode<T>};
}

// The first four are in the order of Precision.
constexpr std::array types{type<float>("f4", Precision::Single),
                           type<double>("f8"),
                           type<std::complex<float>>("c8", Precision::ComplexSingle),
                           type<std::complex<double>>("c16", Precision::ComplexDouble),
                           type<std::int8_t>("i1"),
                           type<std::int16_t>("i2"),
                           type<std::int32_t>("i4"),
                           type<std::int64_t>("i8"),
                           type<std::uint8_t>("u1"),
                           type<std::uint16_t>("u2"),
                           type<std::uint32_t>("u4"),
                           type<std::uint64_t>("u8")};

class Npy final : public Reader {
 public:
  explicit Npy(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
    const std::string dictionary = read_dictionary();
    read_type(field(dictionary, "descr", R"(['"]([^'"]+)['"])"));
    by_columns_ = field(dictionary, "fortran_order", "(True|False)") == "True";
    read_shape(field(dictionary, "shape", R"(\(([^)]*)\))"));

    data_offset_ = file_.tellg();
    const auto present = static_cast<Index>(std::filesystem::file_size(path)) - data_offset_;
    const double needed =
        static_cast<double>(rows_) * static_cast<double>(cols_) * static_cast<double>(type_.bytes);
    if (needed > static_cast<double>(present)) {
      refuse(path_, fmt::format("the file is cut short: {} x {} entries take {:.0f} bytes, and it "
                                "has {}",
                                rows_, cols_, needed, present));
    }
  }

  [[nodiscard]] Header header() const override {
    return {rows_, cols_, type_.precision, is_vector_};
  }

  // A run is a piece of a column in Fortran's order, and of a row in C's.
  void read(Patch& patch) override {
    const Index length = by_columns_ ? patch.rows : patch.cols;
    std::string bytes(length * type_.bytes, '\0');
    for (Index run = 0; run < (by_columns_ ? patch.cols : patch.rows); ++run) {
      const Index first = by_columns_ ? (patch.col + run) * rows_ + patch.row
                                      : (patch.row + run) * cols_ + patch.col;
      file_.seekg(data_offset_ + first * type_.bytes);
      if (!file_.read(bytes.data(), std::ssize(bytes))) refuse(path_, "reading the entries failed");
      if (swapped_) swap_bytes(bytes);
      for (Index i = 0; i < length; ++i) {
        patch.values[by_columns_ ? i + run * patch.rows : run + i * patch.rows] =
            type_.decode(&bytes[i * type_.bytes]);
      }
    }
  }

 private:
  std::string read_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    if (!file_.read(bytes.data(), std::ssize(bytes))) refuse(path_, "the header is cut short");
    return bytes;
  }

  std::string read_dictionary() {
    const std::string preamble = read_bytes(magic.size() + 2);
    if (!preamble.starts_with(magic)) refuse(path_, "this is not a .npy file");
    const int version = static_cast<unsigned char>(preamble[magic.size()]);
    if (version < 1 || version > 3) {
      refuse(path_, fmt::format("version {} of the .npy format is not supported", version));
    }
    const std::string length_bytes = read_bytes(version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = 0; i < length_bytes.size(); ++i) {
      length |= std::size_t{static_cast<unsigned char>(length_bytes[i])} << (8 * i);
    }
    constexpr std::size_t longest = 10000;  // NumPy's own limit
    if (length > longest) refuse(path_, "the header is too long to be that of a matrix");
    return read_bytes(length);
  }

  std::string field(const std::string& dictionary, const char* key, const char* value) const {
    std::smatch match;
    const std::regex pattern(fmt::format(R"(['"]{}['"]\s*:\s*{})", key, value));
    if (!std::regex_search(dictionary, match, pattern)) {
      refuse(path_, fmt::format("the header has no '{}' of a plain numeric array", key));
    }
    return match[1];
  }

  void read_type(std::string_view description) {
    const auto* found = std::ranges::find(types, description.substr(1), &Type::code);
    if (found == types.end() ||
        std::string_view("<>|=").find(description[0]) == std::string::npos) {
      refuse(path_, fmt::format("the type {} is not supported; save the array as float64",
                                excerpt(description)));
    }
    type_ = *found;
    swapped_ = description[0] == (native_order == '<' ? '>' : '<');
  }

  void read_shape(const std::string& shape) {
    std::smatch match;
    if (!std::regex_match(shape, match,
                          std::regex(R"(\s*(\d{1,18})L?\s*,\s*(?:(\d{1,18})L?\s*,?\s*)?)"))) {
      refuse(path_, fmt::format("the shape {} is not that of a matrix", excerpt(shape)));
    }
    rows_ = std::stoll(match[1]);
    is_vector_ = !match[2].matched;
    cols_ = match[2].matched ? std::stoll(match[2]) : 1;
  }

  void swap_bytes(std::string& bytes) const {
    const Index width = type_.bytes / (is_complex(type_.precision) ? 2 : 1);
    for (auto number = bytes.begin(); number != bytes.end(); number += width) {
      std::reverse(number, number + width);
    }
  }

  std::filesystem::path path_;
  std::ifstream file_;
  Type type_{};
  bool swapped_ = false;
  bool is_vector_ = false;
  bool by_columns_ = false;
  Index rows_ = 0;
  Index cols_ = 0;
  Index data_offset_ = 0;
};

std::string header_bytes(const Header& shape) {
  // Always this long, which is aligned and has room for any n.
  constexpr std::size_t total = 128;
  constexpr std::size_t length = total - magic.size() - 4;
  const std::string dictionary =
      fmt::format("{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2},{3}), }}",
                  native_order, types.at(static_cast<std::size_t>(shape.precision)).code,
                  shape.rows, shape.is_vector ? "" : fmt::format(" {}", shape.cols));
  return std::string(magic) + std::string{1, 0, static_cast<char>(length), 0} +
         fmt::format("{:<{}}\n", dictionary, length - 1);
}

// In C's order, which most programs expect. Each row is the conjugate of its column.
void append_row(std::string& out, std::span<const Value> column, Precision precision) {
  detail::with_element_type(precision, [&]<class T>() {
    for (const Value value : column) {
      const T entry = detail::narrow<T>({value.real(), 0.0 - value.imag()});
      out.append(reinterpret_cast<const char*>(&entry), sizeof(T));
    }
  });
}

}  // namespace

std::unique_ptr<Reader> open_npy(const std::filesystem::path& path) {
  return std::make_unique<Npy>(path);
}

const Writer npy_writer{header_bytes, append_row, true};

}  // namespace tilesolve::io
