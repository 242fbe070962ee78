#include <fmt/core.h>

#include <mutex>

#include "tiles/executors/host_system.hpp"
#include "tiles/io/hermitian_file.hpp"
#include "tiles/io/same_rows.hpp"
#include "tiles/io/transfer.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve {
namespace {

using namespace io;

template <Element T>
void load_general(Reader& reader, const Matrix& a) {
  const Header& header = reader.header();
  reader.prepare();
  if (header.line_length() == 0) return;
  PatchBuffer<T> buffer;
  PatchBuffer<T> turned;
  for_each_piece({0, header.line_count()}, lines_at_once(header.line_length()), [&](Span lines) {
    const Patch<T> slab = buffer.patch({0, header.line_length()}, lines);
    reader.read(slab);
    reader.require_finite(slab);
    if (!header.by_rows) return write_patch(slab, a);
    const Patch<T> rows = turned.patch(slab.cols, slab.rows);
    transpose(slab, rows);
    write_patch(rows, a);
  });
}

}  // namespace

// Copies of a file share this, and may be in use on several threads.
struct MatrixFile::State {
  HermitianFile file;
  std::mutex in_use;
};

MatrixFile::MatrixFile(const std::filesystem::path& path) : MatrixFile(path, Options{}) {}

MatrixFile::MatrixFile(const std::filesystem::path& path, const Options& options)
    : state_(std::make_shared<State>()), jitter_(options.jitter) {
  state_->file = {open_reader(path, {.square = true, .room = detail::free_host_bytes()}),
                  options.trust};
  const Header& header = state_->file.reader->header();
  if (header.rows != header.cols) {
    refuse(path, fmt::format("the matrix is {} x {}, not square", header.rows, header.cols));
  }
}

Index MatrixFile::size() const { return state_->file.reader->header().rows; }
Precision MatrixFile::precision() const { return state_->file.reader->header().precision; }

Names MatrixFile::names() const {
  Names names = state_->file.reader->header().names;
  if (names.rows.empty()) names.rows = names.cols;
  if (names.cols.empty()) names.cols = names.rows;
  return names;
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

void MatrixFile::load_columns(Index first, const Matrix& panel) const {
  const std::scoped_lock lock(state_->in_use);
  state_->file.load_columns(first, panel, jitter_);
}

struct GeneralMatrixFile::State {
  std::unique_ptr<Reader> reader;
  std::mutex in_use;
};

GeneralMatrixFile::GeneralMatrixFile(const std::filesystem::path& path,
                                     std::optional<Index> expected_rows)
    : state_(std::make_shared<State>()) {
  state_->reader = open_reader(path, {.rows = expected_rows, .room = detail::free_host_bytes()});
}

Index GeneralMatrixFile::rows() const { return state_->reader->header().rows; }
Index GeneralMatrixFile::cols() const { return state_->reader->header().cols; }
bool GeneralMatrixFile::is_vector() const { return state_->reader->header().is_vector; }
Precision GeneralMatrixFile::precision() const { return state_->reader->header().precision; }
Names GeneralMatrixFile::names() const { return state_->reader->header().names; }

void GeneralMatrixFile::require_rows_of(const MatrixFile& a) const {
  const std::scoped_lock lock(state_->in_use);
  require_same_rows(*state_->reader, a.names());
}

void GeneralMatrixFile::load(const Matrix& a) const {
  Reader& reader = *state_->reader;
  if (a.rows() != rows() || a.cols() != cols() || a.triangle()) {
    refuse(reader.path(),
           fmt::format("the target must be {} x {}, and store every entry", rows(), cols()));
  }
  const std::scoped_lock lock(state_->in_use);
  detail::with_element_type(a.precision(), [&]<class T>() { load_general<T>(reader, a); });
}

}  // namespace tilesolve
