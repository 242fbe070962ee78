#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <initializer_list>

#include "tiles/io/line_reader.hpp"
#include "tiles/io/numbers.hpp"
#include "tiles/io/parsed_values.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/sparse_columns.hpp"
#include "tiles/io/writer.hpp"

namespace tilesolve::io {
namespace {

enum class Format { array, coordinate };
enum class Field { real, double_, integer, unsigned_integer, complex, pattern };
enum class Symmetry { general, symmetric, hermitian, skew };

// Text has no random access, so the first pass parses all the entries into memory.
class MatrixMarket final : public Reader {
 public:
  MatrixMarket(const std::filesystem::path& path, std::size_t room)
      : Reader(path), lines_(path), array_(path, room) {
    read_banner();
    read_size();
    require_plausible_size(room);
  }

  void prepare() override {
    if (failure_) std::rethrow_exception(failure_);
    if (std::exchange(parsed_, true)) return;
    try {
      parse_entries();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  // The indices and the numbers of one line. A pattern's entries are 1.
  struct Entry {
    std::array<Index, 2> place{1, 1};
    std::array<double, 2> parts{1, 0};
  };

  // The position of `word` among `choices`.
  template <class Choice>
  [[nodiscard]] Choice choose(std::string_view word,
                              std::initializer_list<std::string_view> choices) const {
    const auto* found = std::ranges::find(choices, lower_case(word));
    if (found == choices.end()) {
      lines_.refuse(fmt::format("the banner has {} where one of these belongs: {}", excerpt(word),
                                fmt::join(choices.begin(), choices.end(), ", ")));
    }
    return static_cast<Choice>(found - choices.begin());
  }

  void read_banner() {
    if (!lines_.next()) lines_.refuse("the file is empty");
    const auto words = words_of(lines_.line());
    const std::string first = lower_case(words[0]);
    if (first != "%%matrixmarket" && first != "%matrixmarket") {
      lines_.refuse(
          fmt::format("expected a %%MatrixMarket banner, but found {}", excerpt(words[0])));
    }
    if (words.size() != 5) {
      lines_.refuse("the banner must have an object, a format, a field and a symmetry");
    }
    header_.is_vector = choose<bool>(words[1], {"matrix", "vector"});
    format_ = choose<Format>(words[2], {"array", "coordinate"});
    const auto field = choose<Field>(
        words[3], {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
    const auto symmetry =
        choose<Symmetry>(words[4], {"general", "symmetric", "hermitian", "skew-symmetric"});
    if (format_ == Format::array && field == Field::pattern) {
      lines_.refuse("an array cannot be a pattern");
    }

    if (format_ == Format::coordinate) index_count_ = header_.is_vector ? 1 : 2;
    part_count_ = field == Field::pattern ? 0 : field == Field::complex ? 2 : 1;
    if (field == Field::complex) header_.precision = Precision::ComplexDouble;
    if (symmetry != Symmetry::general) header_.stored = Uplo::Lower;
    if (symmetry == Symmetry::symmetric && field == Field::complex) header_.mirror = Mirror::same;
    if (symmetry == Symmetry::skew) header_.mirror = Mirror::negated;
  }

  void read_size() {
    if (!next_data_line()) lines_.refuse("the file ends before its size line");
    const auto words = require_words(
        (header_.is_vector ? 1 : 2) + (format_ == Format::coordinate ? 1 : 0), "the size line");
    const Index rows = header_.rows = integer(words[0]);
    const Index cols = header_.cols = header_.is_vector ? 1 : integer(words[1]);
    if (format_ == Format::coordinate) promised_ = integer(words.back());
    constexpr Index longest_side = Index{1} << 31;
    if (std::min({rows, cols, promised_}) < 0 || std::max(rows, cols) > longest_side) {
      lines_.refuse("a size is negative, or beyond 2^31");
    }
    if (header_.stored && rows != cols) {
      lines_.refuse(fmt::format("a {} x {} matrix cannot have a symmetry", rows, cols));
    }
    if (format_ == Format::array) promised_ = column_start(cols);
  }

  void require_plausible_size(std::size_t room) const {
    const double numbers =
        static_cast<double>(promised_) * static_cast<double>(index_count_ + part_count_);
    if (2 * numbers > lines_.most_bytes()) {
      lines_.refuse(
          fmt::format("the file is cut short: it is too small for {} entries", promised_));
    }
    require_room(path(),
                 format_ == Format::array ? numbers * sizeof(double)
                                          : SparseColumns::bytes_for(header_.cols, promised_),
                 room);
  }

  void parse_entries() {
    if (part_count_ == 2) array_.make_complex();
    if (format_ == Format::coordinate) sparse_.emplace(header_.cols);
    for (Index count = 0; count < promised_; ++count) {
      if (!next_data_line()) {
        lines_.refuse(fmt::format("the file ends after {} of its {} entries", count, promised_));
      }
      Entry entry;
      if (!scan_entry(entry)) parse_entry(entry);
      if (sparse_) {
        add_sparse(entry.place[0], entry.place[1], {entry.parts[0], entry.parts[1]});
      } else if (part_count_ == 2) {
        array_.push(Value(entry.parts[0], entry.parts[1]));
      } else {
        array_.push(entry.parts[0]);
      }
    }
    if (next_data_line()) {
      lines_.refuse(fmt::format("there is more than the {} entries that were declared", promised_));
    }
    if (const auto twice = sparse_ ? sparse_->finish() : std::nullopt) {
      refuse(path(),
             fmt::format("both ({0}, {1}) and ({1}, {0}) are given, but the banner says that "
                         "one stands for both; if the file holds the whole matrix, "
                         "change its symmetry to \"general\"",
                         twice->first + 1, twice->second + 1));
    }
  }

  // The fast way, which leaves rare spellings and faults to parse_entry().
  bool scan_entry(Entry& entry) const {
    const char* at = lines_.line().begin();
    const char* end = lines_.line().end();
    for (std::size_t word = 0; word < index_count_ + part_count_; ++word) {
      const char* begin = skip_blanks(at, end);
      at = word < index_count_ ? scan_number(begin, end, entry.place[word])
                               : scan_number(begin, end, entry.parts[word - index_count_]);
      if (at == nullptr || (at != end && !is_blank(*at))) return false;
    }
    return skip_blanks(at, end) == end;
  }

  void parse_entry(Entry& entry) const {
    const auto words = require_words(index_count_ + part_count_, "an entry");
    for (std::size_t i = 0; i < index_count_; ++i) entry.place[i] = integer(words[i]);
    for (std::size_t i = 0; i < part_count_; ++i) {
      const std::string_view word = words[index_count_ + i];
      const auto number = parse_real(word);
      if (!number) lines_.refuse(fmt::format("{} is not a number", excerpt(word)));
      entry.parts[i] = *number;
    }
  }

  void add_sparse(Index row, Index col, Value value) {
    if (row < 1 || row > header_.rows || col < 1 || col > header_.cols) {
      lines_.refuse(fmt::format("entry ({}, {}) is outside the {} x {} matrix, which counts from 1",
                                row, col, header_.rows, header_.cols));
    }
    if (header_.stored && row < col) {
      sparse_->add(col - 1, row - 1, mirrored(header_.mirror, value), true);
    } else {
      sparse_->add(row - 1, col - 1, value, false);
    }
  }

  void read_stored(const AnyPatch& patch) override {
    std::visit([&](const auto& typed) { sparse_ ? sparse_->read(typed) : read_array(typed); },
               patch);
  }

  template <Element T>
  void read_array(const Patch<T>& patch) const {
    for (Index j = patch.cols.begin; j < patch.cols.end; ++j) {
      if (patch.rows.within({j, j + 1}).size() > 0) patch(j, j) = 0;  // which a skew array omits
      const Span run = patch.rows.within({first_row(j), header_.rows});
      if (run.size() == 0) continue;
      array_.copy(column_start(j) + run.begin - first_row(j), run.size(), &patch(run.begin, j));
    }
  }

  // An array lists each column from this row down.
  [[nodiscard]] Index first_row(Index col) const {
    return header_.stored ? col + (header_.mirror == Mirror::negated ? 1 : 0) : 0;
  }
  [[nodiscard]] Index column_start(Index col) const {
    return col * header_.rows - (col == 0 ? 0 : col * (first_row(0) + first_row(col - 1)) / 2);
  }

  bool next_data_line() {
    while (lines_.advance()) {
      const char* first = skip_blanks(lines_.line().begin(), lines_.line().end());
      if (first != lines_.line().end() && *first != '%') return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<std::string_view> require_words(std::size_t count,
                                                            const char* what) const {
    auto words = words_of(lines_.line());
    if (words.size() == count) return words;
    lines_.refuse(fmt::format("{} should be {} number{} apart by blanks, but the line has {}", what,
                              count, count == 1 ? "" : "s", words.size()));
  }

  [[nodiscard]] Index integer(std::string_view word) const {
    const auto number = parse_integer(word);
    if (!number) lines_.refuse(fmt::format("{} is not a whole number", excerpt(word)));
    return *number;
  }

  LineReader lines_;
  Format format_ = Format::array;
  std::size_t index_count_ = 0;  // on an entry's line
  std::size_t part_count_ = 0;
  Index promised_ = 0;
  bool parsed_ = false;
  std::exception_ptr failure_;
  ParsedValues array_;
  std::optional<SparseColumns> sparse_;
};

std::string market_beginning(const Header& header) {
  return fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                     is_complex(header.precision) ? "complex" : "real", header.rows, header.cols);
}

std::string_view market_text(const Header& header, const AnyPatch& lines, std::string& text) {
  std::visit(
      [&](const auto& patch) {
        patch.for_each([&](Index i, Index j) {
          append_number(text, std::real(patch(i, j)));
          if (is_complex(header.precision)) append_number(text += ' ', std::imag(patch(i, j)));
          text += '\n';
        });
      },
      lines);
  return text;
}

}  // namespace

std::unique_ptr<Reader> open_matrix_market(const std::filesystem::path& path, std::size_t room) {
  return std::make_unique<MatrixMarket>(path, room);
}

const Writer matrix_market_writer{false, market_beginning, market_text};

}  // namespace tilesolve::io
