// CSV, TSV, and numbers apart by blanks. Only the whole of one shows its shape.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tiles/io/numbers.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/table/labels.hpp"

namespace tilesolve::io {
namespace {

// numpy.savetxt writes N as it does the values.
std::optional<Index> size_in(const Cell& cell) {
  const double value = parse_real(cell.text, '.').value_or(0);
  if (!(value >= 1 && value <= 0x1p31) || value != std::floor(value)) return std::nullopt;
  return static_cast<Index>(value);
}

class Table final : public Reader {
 public:
  Table(const std::filesystem::path& path, const Expectation& expected)
      : Reader(path, {.by_rows = true}),
        records_(path),
        opening_(read_opening(path, records_, expected.square)),
        body_(this->path(), opening_, expected.room) {
    const Index size = expected.square ? take_size_line().value_or(0) : 0;
    if (size > 0 && !has_rows_of_its_own()) {
      read_as_list(size);
    } else {
      read_as_table(expected);
    }
    if (size > 0 && size != header_.rows) {
      refuse(path, size_line_,
             fmt::format("this says that N is {}, but {} rows follow", size, header_.rows));
    }
    body_.require_clear_decimal_mark();
    header_.is_vector = header_.cols == 1;
    if (body_.values.is_complex()) header_.precision = Precision::ComplexDouble;
    opening_ = {};
  }

 private:
  template <class Visitor>
  void for_each_row(Visitor visit) {
    for (const auto& [line, text] : opening_.first_rows) visit(line, text);
    while (records_.next()) {
      const std::string_view text = records_.text();
      if (is_digit(text[0]) || text[0] == '-' || !opening_.is_skipped(text)) {
        visit(records_.line_number(), text);
      }
    }
  }

  // Empty if there is no such row.
  [[nodiscard]] Cells early_row(std::size_t row) const {
    const auto& rows = opening_.first_rows;
    return row < rows.size() ? cells_of(rows[row].text, opening_.separator) : Cells{};
  }

  [[nodiscard]] bool starts_like_triangle() const {
    const std::size_t third = early_row(2).size();
    return early_row(0).size() == 1 && early_row(1).size() == 2 && (third == 3 || third == 0);
  }

  [[nodiscard]] bool has_rows_of_its_own() const {
    const Cells first = early_row(0);
    return starts_like_triangle() || first.empty() ||
           opening_.kind_of(first[0]) == Cell::Kind::text;
  }

  // N, alone on its line or with all the values after it.
  std::optional<Index> take_size_line() {
    auto& rows = opening_.first_rows;
    const Cells first = early_row(0);
    const auto n =
        first.empty() || opening_.ends_in_numeric_header ? std::nullopt : size_in(first[0]);
    if (!n) return std::nullopt;
    size_line_ = rows[0].line;
    if (rows.size() == 1 && std::ssize(first) == 1 + *n * *n) {
      const std::size_t after = rows[0].text.find(first[0].text) + first[0].text.size();
      rows[0].text.erase(0, rows[0].text.find_first_not_of("\" \t,;", after));
      return n;
    }
    if (first.size() > 1 || rows.size() == 1 || starts_like_triangle()) {
      return std::nullopt;
    }
    rows.erase(rows.begin());
    return n;
  }

  // However many there are on a line.
  void read_as_list(Index n) {
    for_each_row([&](Index line, std::string_view text) {
      body_.add_values(line, text);
      if (body_.values.size() <= n * n) return;
      refuse(path(), line,
             fmt::format("there are more than the {} values for N = {}, which line {} gives", n * n,
                         n, size_line_));
    });
    if (body_.values.size() < n * n) {
      refuse(path(), size_line_,
             fmt::format("this says that N is {}, but the file ends after {} of the {} values", n,
                         body_.values.size(), n * n));
    }
    header_.rows = header_.cols = n;
  }

  // Without an expected size, nothing tells N from a first value.
  void drop_size_row(Index n) {
    auto& rows = body_.rows;
    if (std::ssize(rows) == n + 1 && rows[0].width == 1 && rows[0].first.whole_number() == n) {
      rows.erase(rows.begin());
    }
  }

  void read_as_table(const Expectation& expected) {
    for_each_row([&](Index line, std::string_view text) { body_.add_row(line, text); });
    if (expected.rows > 0) drop_size_row(*expected.rows);
    if (body_.rows.empty()) refuse(path(), "there is no row of numbers");
    header_.names = find_labels(path(), opening_, body_, expected);
    skipped_ = header_.names.rows.empty() ? 0 : 1;
    if (skipped_ == 0) {
      for (const Row& row : body_.rows) body_.parse_first_cell(row);
    }
    header_.rows = std::ssize(body_.rows);
    header_.cols = std::ranges::max(body_.rows, {}, &Row::width).width - skipped_;
    if (expected.square && expected.hermitian) header_.stored = only_triangle();
    require_no_gaps();
    if (expected.square && header_.rows != header_.cols) refuse_shape();

    if (header_.cols == 1 && skipped_ == 0 && !header_.names.cols.empty() &&
        expected.rows == header_.rows + 1) {
      refuse(path(), fmt::format("either the first value, {}, is not a number, or it is a header "
                                 "and one of the {} values is missing",
                                 excerpt(header_.names.cols[0]), header_.rows + 1));
    }
    if (!expected.square && header_.rows == 1 && header_.cols == expected.rows &&
        header_.cols > 1) {
      std::swap(header_.rows, header_.cols);
      std::swap(header_.names.rows, header_.names.cols);
      header_.by_rows = false;
    }
  }

  [[nodiscard]] bool is_missing(Index row, Index col) const {
    return body_.is_missing(body_.rows[row], col + skipped_);
  }

  [[nodiscard]] std::optional<Uplo> only_triangle() const {
    const Index n = header_.rows;
    if (n != header_.cols || n < 2) return std::nullopt;
    for (const Uplo stored : {Uplo::Upper, Uplo::Lower}) {
      bool rest_is_empty = true;
      for (Index i = 0; i < n && rest_is_empty; ++i) {
        const Span rest =
            stored == Uplo::Upper ? Span{i + 1, body_.rows[i].width - skipped_} : Span{0, i};
        for (Index j = rest.begin; j < rest.end && rest_is_empty; ++j)
          rest_is_empty = is_missing(i, j);
      }
      if (rest_is_empty) return stored;
    }
    return std::nullopt;
  }

  void require_no_gaps() const {
    // Of a triangle that is cut short, the last row is at fault and not the first.
    const bool is_ragged = header_.rows > 2 && body_.rows[0].width == 1 + skipped_ &&
                           body_.rows[1].width == 2 + skipped_;
    for (Index i = 0; i < header_.rows; ++i) {
      const Row& row = body_.rows[i];
      const Span needed =
          is_ragged && header_.rows != header_.cols ? Span{0, i + 1} : stored_part(i);
      if (row.missing_count == 0 && row.width - skipped_ >= needed.end &&
          !is_missing(i, needed.begin))
        continue;
      for (Index j = needed.begin; j < needed.end; ++j) {
        if (is_missing(i, j)) refuse_gap(i, j, needed.end);
      }
    }
  }

  [[noreturn]] void refuse_gap(Index i, Index j, Index needed) const {
    const Row& row = body_.rows[i];
    if (j + skipped_ < row.width) {
      refuse(path(), row.line, fmt::format("entry ({}, {}) is empty or NA", i + 1, j + 1));
    }
    refuse(
        path(), row.line,
        fmt::format("entry ({}, {}) is missing: the row that begins with {} has {} values, not {}",
                    i + 1, j + 1, excerpt(row.first.text), row.width - skipped_, needed));
  }

  [[noreturn]] void refuse_shape() const {
    const Row& last = body_.rows.back();
    refuse(path(),
           fmt::format("the matrix is {} x {}, not square, from line {} to line {}, which begins "
                       "with {}{}",
                       header_.rows, header_.cols, body_.rows[0].line, last.line,
                       excerpt(last.first.text),
                       std::abs(header_.rows - header_.cols) == 1 && skipped_ == 0
                           ? "; if the first row or column holds names, put them in quotes"
                           : ""));
  }

  void read_stored(const AnyPatch& patch) override {
    std::visit(
        [&](const auto& to) {
          for (Index j = to.cols.begin; j < to.cols.end; ++j) {
            const Span run = to.rows.within(stored_part(j));
            const Index start =
                body_.rows.empty() ? j * header_.cols : body_.rows[j].start + skipped_;
            if (run.size() > 0) body_.values.copy(start + run.begin, run.size(), &to(run.begin, j));
          }
        },
        patch);
  }

  RecordReader records_;
  Opening opening_;
  Body body_;
  Index size_line_ = 0;
  Index skipped_ = 0;  // cells of names in each row
};

}  // namespace

std::unique_ptr<Reader> open_table(const std::filesystem::path& path, const Expectation& expected) {
  return std::make_unique<Table>(path, expected);
}

}  // namespace tilesolve::io
