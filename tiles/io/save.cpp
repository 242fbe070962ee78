#include <algorithm>

#include "tiles/core/scalar.hpp"
#include "tiles/io/replacement_file.hpp"
#include "tiles/io/writer.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve {
namespace {

using namespace io;

constexpr Index panel_width = 128;

const Writer& writer_for(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if (name.ends_with(".npy")) return npy_writer;
  if (name.ends_with(".mtx") || name.ends_with(".mtx.gz")) return matrix_market_writer;
  refuse(path, "the name must end in .npy, .mtx or .mtx.gz");
}

void read_patch(const Matrix& a, Patch& patch) {
  detail::with_element_type(a.precision(), [&]<class T>() {
    std::vector<T> values(patch.values.size());
    a.read(patch.row, patch.col, patch.rows, patch.cols, values.data(), patch.rows);
    std::ranges::transform(values, patch.values.begin(), [](T value) { return Value(value); });
  });
}

// Whole columns, with the missing triangle taken from the stored one.
Patch whole_columns(Uplo uplo, const Matrix& a, Index first, Index count) {
  Patch columns(0, first, a.rows(), count);
  Patch rows = columns.opposite();
  read_patch(a, columns);
  read_patch(a, rows);
  columns.for_each([&](Index i, Index j) {
    if (uplo == Uplo::Lower ? i < j : i > j) columns(i, j) = std::conj(rows(j, i));
    if (i == j) columns(i, j).imag(0);
  });
  return columns;
}

}  // namespace

void require_writable_matrix_file(const std::filesystem::path& path) {
  writer_for(path);
  const ReplacementFile trial(path);
}

void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a) {
  const Writer& writer = writer_for(path);
  const Index n = a.rows();
  if (a.cols() != n || a.triangle().value_or(uplo) != uplo) {
    refuse(path, "the matrix to save must be square, and store that triangle");
  }
  ReplacementFile file(path);
  file.write(writer.header(n, a.precision()));
  std::string bytes;
  for (Index first = 0; first < n; first += panel_width) {
    const Patch panel = whole_columns(uplo, a, first, std::min(panel_width, n - first));
    for (Index j = 0; j < panel.cols; ++j) {
      bytes.clear();
      writer.append_column(bytes, std::span(panel.values).subspan(j * n, n), a.precision());
      file.write(bytes);
    }
  }
  file.commit();
}

}  // namespace tilesolve
