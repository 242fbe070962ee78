// GCTA's genetic relationship matrix: the lower triangle by rows, as little-endian float32.

#include <fmt/core.h>

#include <bit>
#include <unordered_set>

#include "tiles/io/binary_reader.hpp"
#include "tiles/io/line_reader.hpp"

namespace tilesolve::io {
namespace {

// Each line has a family and an individual. The second alone is the name, if that is unique.
std::vector<std::string> individuals_in(const std::filesystem::path& path) {
  std::vector<std::string> alone;
  std::vector<std::string> with_family;
  for (LineReader lines(path); lines.next();) {
    const auto words = words_of(lines.line());
    if (alone.empty() && (words[0] == "#FID" || words[0] == "#IID")) continue;
    alone.emplace_back(words[std::min<std::size_t>(1, words.size() - 1)]);
    with_family.push_back(fmt::format("{}:{}", words[0], alone.back()));
  }
  const std::unordered_set<std::string_view> distinct(alone.begin(), alone.end());
  return distinct.size() == alone.size() ? alone : with_family;
}

class Grm final : public BinaryReader {
 public:
  explicit Grm(const std::filesystem::path& path) : BinaryReader(path) {
    const auto id_path =
        std::filesystem::path(path).replace_extension(path.extension() == ".BIN" ? ".ID" : ".id");
    std::error_code error;
    if (!is_regular_file(id_path, error)) {
      refuse(path, fmt::format("its size comes from {}, which is not there", id_path.string()));
    }
    const std::vector<std::string> names = individuals_in(id_path);
    const Index n = std::ssize(names);
    encoding_ = encoding_of<float>(Precision::Single);
    swapped_ = std::endian::native != std::endian::little;
    if (const Index needed = n * (n + 1) / 2 * encoding_.bytes; needed != file_size()) {
      refuse(path, fmt::format("{} lists {} individuals, whose triangle takes {} bytes, but this "
                               "file has {}: it is cut short, or the two are not a pair",
                               id_path.string(), n, needed, file_size()));
    }
    if (n == 0) refuse(path, "the file is empty");
    header_ = {
        .rows = n, .cols = n, .by_rows = true, .stored = Uplo::Upper, .names = {names, names}};
  }
};

}  // namespace

std::unique_ptr<Reader> open_grm(const std::filesystem::path& path) {
  return std::make_unique<Grm>(path);
}

}  // namespace tilesolve::io
