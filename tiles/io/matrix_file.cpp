#include <fmt/format.h>

#include <mutex>

#include "tiles/executors/host_system.hpp"
#include "tiles/io/hermitian_file.hpp"
#include "tiles/io/own_tiles.hpp"
#include "tiles/io/same_rows.hpp"
#include "tiles/io/symmetry_check.hpp"
#include "tiles/io/transfer.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve {
namespace {

using namespace io;

template <Element T>
void load_general(Reader& reader, Index first, const Matrix& columns) {
  const bool by_rows = reader.header().by_rows;
  reader.prepare();
  PatchBuffer<T> buffer;
  PatchBuffer<T> turned;
  const auto load_block = [&](Span rows, Span own_cols) {
    const Span cols{first + own_cols.begin, first + own_cols.end};
    const Span run = by_rows ? cols : rows;
    if (run.size() == 0) return;
    for_each_piece(by_rows ? rows : cols, lines_at_once(run.size()), [&](Span lines) {
      const Patch<T> patch = buffer.patch(run, lines);
      reader.read(patch);
      reader.require_finite(patch);
      if (!by_rows) return write_patch(patch, columns, first);
      const Patch<T> upright = turned.patch(patch.cols, patch.rows);
      transpose(patch, upright);
      write_patch(upright, columns, first);
    });
  };
  if (!is_on_cluster(columns)) return load_block({0, columns.rows()}, {0, columns.cols()});
  for (const Patch<T>& tile : own_tiles<T>(columns, {})) load_block(tile.rows, tile.cols);
}

std::unique_ptr<Reader> open_square(const std::filesystem::path& path, bool hermitian,
                                    const TableFormat& format) {
  auto reader = open_reader(path, {.square = true,
                                   .room = detail::free_host_bytes(),
                                   .hermitian = hermitian,
                                   .format = format});
  const Header& header = reader->header();
  if (header.rows != header.cols) {
    refuse(path, fmt::format("the matrix is {} x {}, not square", header.rows, header.cols));
  }
  return reader;
}

std::unique_ptr<Reader> open_sides(const std::filesystem::path& path, const Reader& matrix,
                                   bool hermitian, const TableFormat& format) {
  const Header& of_matrix = matrix.header();
  auto reader = open_reader(path, {.rows = of_matrix.rows,
                                   .room = detail::free_host_bytes(),
                                   .format = format,
                                   .samples = of_matrix.samples});
  const Header& header = reader->header();
  if (header.rows != of_matrix.rows) {
    std::string advice;
    if (header.rows == of_matrix.rows + 1 && header.table && header.table->header == false)
      advice = "; if the first row holds names, give --rhs-header yes";
    if (header.rows == of_matrix.rows - 1 && header.cols == 1 && !header.names.cols.empty())
      advice = fmt::format("; {} was taken as a header", excerpt(header.names.cols[0]));
    if (header.rows == of_matrix.rows - 1 && !hermitian && of_matrix.table &&
        of_matrix.table->header == false)
      advice += fmt::format("; if the first row of {} holds names, give --header yes",
                            matrix.path().string());
    refuse(path, fmt::format("the right-hand sides are {} x {}, and need the matrix's {} rows{}",
                             header.rows, header.cols, of_matrix.rows, advice));
  }
  require_same_rows(*reader, matrix, hermitian);
  return reader;
}

std::vector<std::string> warnings_of(const Reader& reader) {
  std::vector<std::string> warnings = reader.header().warnings;
  for (std::string& warning : warnings) warning.insert(0, reader.path().string() + ": ");
  return warnings;
}

}  // namespace

// Copies of a file share this, and may be in use on several threads.
struct MatrixFile::State {
  HermitianFile file;
  std::mutex in_use;
};

MatrixFile::MatrixFile(const std::filesystem::path& path) : MatrixFile(path, Options{}) {}

MatrixFile::MatrixFile(const std::filesystem::path& path, const Options& options)
    : MatrixFile(path, options, {}) {}

MatrixFile::MatrixFile(const std::filesystem::path& path, const Options& options,
                       const TableFormat& format)
    : state_(std::make_shared<State>()), jitter_(options.jitter) {
  state_->file = {open_square(path, true, format), options.trust};
}

Index MatrixFile::size() const { return state_->file.reader->header().rows; }
Precision MatrixFile::precision() const { return state_->file.reader->header().precision; }

Names MatrixFile::names() const {
  Names names = state_->file.reader->header().names;
  if (names.rows.empty()) names.rows = names.cols;
  if (names.cols.empty()) names.cols = names.rows;
  return names;
}

std::optional<TableFormat> MatrixFile::table_format() const {
  return state_->file.reader->header().table;
}

std::vector<std::string> MatrixFile::warnings() const {
  const std::scoped_lock lock(state_->in_use);
  Reader& reader = *state_->file.reader;
  std::vector<std::string> warnings = warnings_of(reader);
  const std::optional<Uplo> trust = state_->file.trust;
  if (trust && has_entries_only_outside(reader, *trust)) {
    warnings.push_back(
        fmt::format("{0}: only the {1} triangle has entries, so the matrix was taken as diagonal; "
                    "to use them, give --uplo {1}",
                    reader.path().string(), trust == Uplo::Lower ? "upper" : "lower"));
  }
  return warnings;
}

MatrixFile MatrixFile::with_jitter(double jitter) const {
  MatrixFile copy = *this;
  copy.jitter_ = jitter;
  return copy;
}

void MatrixFile::load(Uplo uplo, const Matrix& a) const {
  const std::scoped_lock lock(state_->in_use);
  state_->file.load(uplo, a, jitter_);
}

void MatrixFile::load_columns(Index first, const Matrix& columns) const {
  const std::scoped_lock lock(state_->in_use);
  state_->file.load_columns(first, columns, jitter_);
}

struct GeneralMatrixFile::State {
  explicit State(std::unique_ptr<Reader> its_reader) : reader(std::move(its_reader)) {}

  std::unique_ptr<Reader> reader;
  std::mutex in_use;
};

GeneralMatrixFile::GeneralMatrixFile(std::shared_ptr<State> state) : state_(std::move(state)) {}

GeneralMatrixFile::GeneralMatrixFile(const std::filesystem::path& path,
                                     std::optional<Index> expected_rows)
    : GeneralMatrixFile(path, expected_rows, {}) {}

GeneralMatrixFile::GeneralMatrixFile(const std::filesystem::path& path,
                                     std::optional<Index> expected_rows, const TableFormat& format)
    : GeneralMatrixFile(std::make_shared<State>(open_reader(
          path, {.rows = expected_rows, .room = detail::free_host_bytes(), .format = format}))) {}

GeneralMatrixFile GeneralMatrixFile::square(const std::filesystem::path& path) {
  return square(path, {});
}

GeneralMatrixFile GeneralMatrixFile::square(const std::filesystem::path& path,
                                            const TableFormat& format) {
  return GeneralMatrixFile(std::make_shared<State>(open_square(path, false, format)));
}

GeneralMatrixFile GeneralMatrixFile::right_hand_sides(const std::filesystem::path& path,
                                                      const MatrixFile& a,
                                                      const TableFormat& format) {
  return GeneralMatrixFile(
      std::make_shared<State>(open_sides(path, *a.state_->file.reader, true, format)));
}

GeneralMatrixFile GeneralMatrixFile::right_hand_sides(const std::filesystem::path& path,
                                                      const GeneralMatrixFile& a,
                                                      const TableFormat& format) {
  return GeneralMatrixFile(
      std::make_shared<State>(open_sides(path, *a.state_->reader, false, format)));
}

Index GeneralMatrixFile::rows() const { return state_->reader->header().rows; }
Index GeneralMatrixFile::cols() const { return state_->reader->header().cols; }
bool GeneralMatrixFile::is_vector() const { return state_->reader->header().is_vector; }
Precision GeneralMatrixFile::precision() const { return state_->reader->header().precision; }
Names GeneralMatrixFile::names() const { return state_->reader->header().names; }
std::optional<TableFormat> GeneralMatrixFile::table_format() const {
  return state_->reader->header().table;
}
std::vector<std::string> GeneralMatrixFile::warnings() const {
  return warnings_of(*state_->reader);
}

void GeneralMatrixFile::require_rows_of(const MatrixFile& a) const {
  const std::scoped_lock lock(state_->in_use);
  require_same_rows(*state_->reader, *a.state_->file.reader, true);
}

void GeneralMatrixFile::require_rows_of(const GeneralMatrixFile& a) const {
  const std::scoped_lock lock(state_->in_use);
  require_same_rows(*state_->reader, *a.state_->reader, false);
}

void GeneralMatrixFile::load(const Matrix& a) const {
  if (a.rows() != rows() || a.cols() != cols() || a.triangle()) {
    refuse(state_->reader->path(),
           fmt::format("the target must be {} x {}, and store every entry", rows(), cols()));
  }
  load_columns(0, a);
}

void GeneralMatrixFile::load_columns(Index first, const Matrix& columns) const {
  Reader& reader = *state_->reader;
  if (columns.rows() != rows() || columns.triangle() || first < 0 ||
      first > cols() - columns.cols()) {
    refuse(reader.path(),
           fmt::format("the target must be whole columns of a {} x {} matrix", rows(), cols()));
  }
  const std::scoped_lock lock(state_->in_use);
  columns.context().together([&] {
    detail::with_element_type(columns.precision(),
                              [&]<class T>() { load_general<T>(reader, first, columns); });
  });
}

}  // namespace tilesolve
