#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <iterator>
#include <tuple>

#include "tiles/io/line_reader.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/writer.hpp"

namespace tilesolve::io {
namespace {

enum class Format { array, coordinate };
enum class Field { real, double_, integer, unsigned_integer, complex, pattern };
enum class Symmetry { general, symmetric, hermitian, skew };

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& letter : result) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

// Text has no random access, so the first read() parses all the entries into memory.
class MatrixMarket final : public Reader {
 public:
  explicit MatrixMarket(const std::filesystem::path& path) : path_(path), lines_(path) {
    read_banner();
    read_size();
  }

  [[nodiscard]] Header header() const override {
    return {rows_, cols_, field_ == Field::complex ? Precision::ComplexDouble : Precision::Double,
            is_vector_};
  }

  void read(Patch& patch) override {
    if (!parsed_) parse_entries();
    read_stored(patch);
    if (symmetry_ == Symmetry::general) return;
    Patch opposite = patch.opposite();
    read_stored(opposite);
    patch.for_each([&](Index i, Index j) {
      if (i < j) patch(i, j) = mirrored(opposite(j, i));
    });
  }

 private:
  struct Entry {
    Index col;
    Index row;
    Value value;
    bool was_above = false;

    [[nodiscard]] auto place() const { return std::tie(col, row); }
  };

  // The position of banner word `word` among `choices`.
  template <class Choice>
  [[nodiscard]] Choice choose(std::size_t word,
                              std::initializer_list<std::string_view> choices) const {
    const auto* found = std::ranges::find(choices, lower_case(lines_.words()[word]));
    if (found == choices.end()) {
      lines_.refuse(fmt::format("the banner has {} where one of these belongs: {}",
                                excerpt(lines_.words()[word]), fmt::join(choices, ", ")));
    }
    return static_cast<Choice>(found - choices.begin());
  }

  void read_banner() {
    if (!lines_.next()) lines_.refuse("the file is empty");
    const std::string first = lower_case(lines_.words()[0]);
    if (first != "%%matrixmarket" && first != "%matrixmarket") {
      lines_.refuse(fmt::format("expected a .npy file or a %%MatrixMarket banner, but found {}",
                                excerpt(lines_.words()[0])));
    }
    if (lines_.words().size() != 5) {
      lines_.refuse("the banner must have an object, a format, a field and a symmetry");
    }
    is_vector_ = choose<bool>(1, {"matrix", "vector"});
    format_ = choose<Format>(2, {"array", "coordinate"});
    field_ =
        choose<Field>(3, {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
    symmetry_ = choose<Symmetry>(4, {"general", "symmetric", "hermitian", "skew-symmetric"});
    if (format_ == Format::array && field_ == Field::pattern) {
      lines_.refuse("an array cannot be a pattern");
    }
  }

  void read_size() {
    if (!next_data_line()) lines_.refuse("the file ends before its size line");
    const std::size_t numbers = index_count() + (format_ == Format::coordinate ? 1 : 0);
    require_words(numbers, "the size line");
    rows_ = lines_.integer(0);
    cols_ = is_vector_ ? 1 : lines_.integer(1);
    if (format_ == Format::coordinate) promised_ = lines_.integer(numbers - 1);
    constexpr Index longest_side = Index{1} << 31;
    if (std::min({rows_, cols_, promised_}) < 0 || std::max(rows_, cols_) > longest_side) {
      lines_.refuse("a size is negative, or beyond 2^31");
    }
    if (symmetry_ != Symmetry::general && rows_ != cols_) {
      lines_.refuse(fmt::format("a {} x {} matrix cannot have a symmetry", rows_, cols_));
    }
    if (format_ == Format::array) promised_ = column_start(cols_);
  }

  void parse_entries() {
    const std::size_t indices = format_ == Format::coordinate ? index_count() : 0;
    for (Index count = 0; count < promised_; ++count) {
      if (!next_data_line()) {
        lines_.refuse(fmt::format("the file ends after {} of its {} entries", count, promised_));
      }
      require_words(indices + number_count(), "an entry");
      if (format_ == Format::coordinate) {
        add_entry(indices);
      } else {
        for (std::size_t i = 0; i < number_count(); ++i) numbers_.push_back(lines_.number(i));
      }
    }
    if (next_data_line()) {
      lines_.refuse(fmt::format("there is more than the {} entries that were declared", promised_));
    }
    sort_entries();
    parsed_ = true;
  }

  void add_entry(std::size_t first_number) {
    const Index row = lines_.integer(0);
    const Index col = is_vector_ ? 1 : lines_.integer(1);
    if (row < 1 || row > rows_ || col < 1 || col > cols_) {
      lines_.refuse(fmt::format("entry ({}, {}) is outside the {} x {} matrix, which counts from 1",
                                row, col, rows_, cols_));
    }
    const Value value(number_count() > 0 ? lines_.number(first_number) : 1,
                      number_count() > 1 ? lines_.number(first_number + 1) : 0);
    if (symmetry_ != Symmetry::general && row < col) {
      entries_.push_back({row - 1, col - 1, mirrored(value), true});
    } else {
      entries_.push_back({col - 1, row - 1, value});
    }
  }

  void sort_entries() {
    std::ranges::stable_sort(entries_, {}, &Entry::place);
    const auto twice = std::ranges::adjacent_find(entries_, [](const Entry& a, const Entry& b) {
      return a.place() == b.place() && a.was_above != b.was_above;
    });
    if (twice != entries_.end()) {
      refuse(path_,
             fmt::format("both ({0}, {1}) and ({1}, {0}) are given, but the banner says that "
                         "one stands for both; if the file holds the whole matrix, "
                         "change its symmetry to \"general\"",
                         twice->row + 1, twice->col + 1));
    }
  }

  // Leaves zeros where the file relies on its symmetry. Repeated entries are summed.
  void read_stored(Patch& patch) const {
    if (format_ == Format::array) {
      return patch.for_each([&](Index i, Index j) {
        if (i < first_row(j)) return;
        const double* number = &numbers_[(column_start(j) + i - first_row(j)) * number_count()];
        patch(i, j) = {number[0], number_count() > 1 ? number[1] : 0};
      });
    }
    for (Index j = patch.col; j < patch.col + patch.cols; ++j) {
      auto entry =
          std::ranges::lower_bound(entries_, Entry{j, patch.row, {}}.place(), {}, &Entry::place);
      for (; entry != entries_.end() && entry->col == j && entry->row < patch.row + patch.rows;
           ++entry) {
        patch(entry->row, j) += entry->value;
      }
    }
  }

  // An array lists each column from this row down.
  [[nodiscard]] Index first_row(Index col) const {
    return symmetry_ == Symmetry::general ? 0 : col + (symmetry_ == Symmetry::skew ? 1 : 0);
  }
  [[nodiscard]] Index column_start(Index col) const {
    return col * rows_ - (col == 0 ? 0 : col * (first_row(0) + first_row(col - 1)) / 2);
  }

  [[nodiscard]] Value mirrored(Value value) const {
    if (symmetry_ == Symmetry::skew) return -value;
    return symmetry_ == Symmetry::hermitian ? std::conj(value) : value;
  }

  [[nodiscard]] std::size_t index_count() const { return is_vector_ ? 1 : 2; }
  [[nodiscard]] std::size_t number_count() const {
    return field_ == Field::pattern ? 0 : field_ == Field::complex ? 2 : 1;
  }

  bool next_data_line() {
    while (lines_.next()) {
      if (!lines_.words()[0].starts_with('%')) return true;
    }
    return false;
  }

  void require_words(std::size_t count, const char* what) const {
    if (lines_.words().size() == count) return;
    lines_.refuse(fmt::format("{} should be {} number{} apart by blanks, but the line has {}", what,
                              count, count == 1 ? "" : "s", lines_.words().size()));
  }

  std::filesystem::path path_;
  LineReader lines_;
  bool is_vector_ = false;
  Format format_ = Format::array;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  Index rows_ = 0;
  Index cols_ = 0;
  Index promised_ = 0;
  bool parsed_ = false;
  std::vector<double> numbers_;  // of an array
  std::vector<Entry> entries_;   // of a coordinate file
};

std::string header_text(const Header& shape) {
  return fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                     is_complex(shape.precision) ? "complex" : "real", shape.rows, shape.cols);
}

// The shortest digits that give the same double again, which is also the same float.
void append_column(std::string& out, std::span<const Value> column, Precision precision) {
  for (const Value value : column) {
    if (is_complex(precision)) {
      fmt::format_to(std::back_inserter(out), "{} {}\n", value.real(), value.imag());
    } else {
      fmt::format_to(std::back_inserter(out), "{}\n", value.real());
    }
  }
}

}  // namespace

std::unique_ptr<Reader> open_matrix_market(const std::filesystem::path& path) {
  return std::make_unique<MatrixMarket>(path);
}

const Writer matrix_market_writer{header_text, append_column};

}  // namespace tilesolve::io
