// GCTA's genetic relationship matrix: the lower triangle by rows, with its ids in another file.

#include <fmt/format.h>

#include <bit>

#include "tiles/io/binary_reader.hpp"
#include "tiles/io/line_reader.hpp"
#include "tiles/io/numbers.hpp"
#include "tiles/io/text_reader.hpp"

namespace tilesolve::io {
namespace {

Header triangle_by_rows(Index n) {
  return {.rows = n, .cols = n, .by_rows = true, .stored = Uplo::Upper};
}

// The entries are little-endian float32.
class Grm final : public BinaryReader {
 public:
  explicit Grm(const std::filesystem::path& path) : BinaryReader(path) {
    SampleIds samples(path);
    const Index n = samples.size();
    encoding_ = encoding_of<float>(Precision::Single);
    swapped_ = std::endian::native != std::endian::little;
    if (const Index needed = n * (n + 1) / 2 * encoding_.bytes; needed != file_size()) {
      refuse(path, fmt::format("{} lists {} individuals, whose triangle takes {} bytes, but this "
                               "file has {}: it is cut short, or the two are not a pair",
                               samples.path().string(), n, needed, file_size()));
    }
    if (n == 0) refuse(path, "the file is empty");
    header_ = triangle_by_rows(n);
    name_samples(std::move(samples));
  }
};

// Each line has a row, a column, the number of markers, and the entry.
class GrmText final : public TextReader {
 public:
  GrmText(const std::filesystem::path& path, std::size_t room) : TextReader(path, room) {
    SampleIds samples(path);
    const std::string listed =
        fmt::format("{} lists {} individuals", samples.path().string(), samples.size());
    LineReader lines(path);
    for (Index i = 1; i <= samples.size(); ++i) {
      for (Index j = 1; j <= i; ++j) {
        if (!lines.next())
          lines.refuse(fmt::format("the file ends before entry ({}, {}), but {}", i, j, listed));
        values_.push(entry_on(lines, i, j));
      }
    }
    if (lines.next()) lines.refuse("the file goes on, but " + listed);
    if (samples.size() == 0) refuse(path, "the file is empty");
    header_ = triangle_by_rows(samples.size());
    name_samples(std::move(samples));
  }

 private:
  static double entry_on(const LineReader& lines, Index i, Index j) {
    std::array<double, 4> numbers{};
    const char* at = lines.line().begin();
    const char* end = lines.line().end();
    for (double& number : numbers) {
      if (at != nullptr) at = scan_number(skip_blanks(at, end), end, number);
    }
    if (at != nullptr && skip_blanks(at, end) == end && numbers[0] == static_cast<double>(i) &&
        numbers[1] == static_cast<double>(j))
      return numbers[3];
    lines.refuse(fmt::format("expected {}, {}, a count of markers and an entry, but found {}", i, j,
                             excerpt(lines.line())));
  }
};

}  // namespace

std::unique_ptr<Reader> open_grm(const std::filesystem::path& path) {
  return std::make_unique<Grm>(path);
}

std::unique_ptr<Reader> open_grm_text(const std::filesystem::path& path, std::size_t room) {
  return std::make_unique<GrmText>(path, room);
}

}  // namespace tilesolve::io
