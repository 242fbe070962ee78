#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tiles/io/patch.hpp"
#include "tiles/io/refusal.hpp"
#include "tiles/io/sample_ids.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve::io {

/// What the entries that a file leaves out are, given those across the diagonal.
enum class Mirror { same, conjugate, negated };

/// A line among a table's rows that was passed over.
struct SkippedLine {
  /// The number of rows above it.
  Index row = 0;
  Index line = 0;
  /// It has delimiters, and so is surely a row. A blank line or a comment may be one.
  bool is_empty_row = false;
};

struct Header {
  Index rows = 0;
  Index cols = 0;
  Precision precision = Precision::Double;
  bool is_vector = false;
  /// The file's lines, in which entries lie side by side, are the rows and not the columns.
  bool by_rows = false;
  /// The triangle of the lines that is there, if only one is. A lower one by rows is Upper.
  std::optional<Uplo> stored{};
  Mirror mirror = Mirror::conjugate;
  Names names{};
  /// Of the rows: from the matrix's file of ids, or those that right-hand sides were matched to.
  std::shared_ptr<const SampleIds> samples{};
  std::vector<std::string> warnings{};

  /// How a table was read.
  std::optional<TableFormat> table{};
  std::vector<SkippedLine> skipped_lines{};
  /// The words of a comment just above a table, if there is one for each column.
  std::vector<std::string> commented_names{};

  [[nodiscard]] Index line_count() const { return by_rows ? rows : cols; }
  [[nodiscard]] Index line_length() const { return by_rows ? cols : rows; }
};

/// What the caller knows before a file is opened.
struct Expectation {
  bool square = false;

  std::optional<Index> rows{};
  /// The most bytes in which to hold parsed text.
  std::size_t room = 0;
  /// Of a square matrix: its rows and columns stand for the same things, in the same order.
  bool hermitian = true;
  TableFormat format{};
  /// Of the matrix whose right-hand sides these are.
  std::shared_ptr<const SampleIds> samples{};

  /// Nothing is known of its shape, as of a design for least squares.
  [[nodiscard]] bool is_design() const { return !square && !rows; }
  /// Like "--header yes", or "--rhs-header yes" for right-hand sides.
  [[nodiscard]] std::string option(std::string_view name, std::string_view value) const {
    return std::string(rows ? "--rhs-" : "--").append(name).append(" ").append(value);
  }
};

/// The entries of a file, in any order. A patch's columns are the file's lines, so it shows the
/// transpose of a matrix that lies by rows.
class Reader {
 public:
  virtual ~Reader() = default;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Header& header() const { return header_; }

  /// Names the rows and columns from a file of ids.
  void name_samples(SampleIds samples);

  /// Comes before each pass over the entries.
  virtual void prepare() {}

  /// An entry that does not fit the patch's type comes out as NaN or infinity.
  void read(const AnyPatch& patch);
  /// Entry `i` of line `j`.
  [[nodiscard]] Value entry(Index i, Index j);
  /// Like "(2, 1) is 0.5", in the matrix's own numbering.
  [[nodiscard]] std::string describe(Index i, Index j);
  /// Says why that entry was not finite when it was read in `precision`.
  [[noreturn]] void refuse_entry(Index i, Index j, Precision precision);

  template <Element T>
  void require_finite(const Patch<T>& patch) {
    if (all_finite(patch)) return;
    patch.for_each([&](Index i, Index j) {
      if (!is_finite(patch(i, j))) refuse_entry(i, j, precision_of<T>);
    });
  }

 protected:
  explicit Reader(std::filesystem::path path, Header header = {})
      : header_(std::move(header)), path_(std::move(path)) {}

  /// Sets the entries of `patch` that lie in stored_part() of their line.
  virtual void read_stored(const AnyPatch& patch) = 0;
  [[nodiscard]] Span stored_part(Index line) const;

  Header header_;

 private:
  template <Element T>
  void add_mirror_image(const Patch<T>& patch);

  std::filesystem::path path_;
};

template <Element T>
T mirrored(Mirror mirror, T value) {
  if (mirror == Mirror::negated) return -value;
  return mirror == Mirror::conjugate ? detail::conjugate(value) : value;
}

/// Tells the format from the content, or from the name where there is no header.
std::unique_ptr<Reader> open_reader(const std::filesystem::path& path, const Expectation& expected);

std::unique_ptr<Reader> open_npy(const std::filesystem::path& path);
std::unique_ptr<Reader> open_grm(const std::filesystem::path& path);
std::unique_ptr<Reader> open_grm_text(const std::filesystem::path& path, std::size_t room);
std::unique_ptr<Reader> open_matrix_market(const std::filesystem::path& path, std::size_t room);
std::unique_ptr<Reader> open_table(const std::filesystem::path& path, const Expectation& expected);

}  // namespace tilesolve::io
