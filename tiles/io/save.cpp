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

// Whole columns of the matrix to save, or of its adjoint. `entry(i, j, a_ij, a_ji)` makes them.
template <class Entry>
void save_entries(const std::filesystem::path& path, const Matrix& a, bool is_vector, Entry entry) {
  const Writer& writer = writer_for(path);
  ReplacementFile file(path);
  file.write(writer.header({a.rows(), a.cols(), a.precision(), is_vector}));
  const Index count = writer.by_rows ? a.rows() : a.cols();
  const Index length = writer.by_rows ? a.cols() : a.rows();
  std::string bytes;
  for (Index first = 0; first < count; first += panel_width) {
    Patch panel(0, first, length, std::min(panel_width, count - first));
    Patch direct = writer.by_rows ? panel.opposite() : panel;
    Patch opposite = direct.opposite();
    read_patch(a, direct);
    if (a.rows() == a.cols()) read_patch(a, opposite);
    panel.for_each([&](Index i, Index j) {
      panel(i, j) = writer.by_rows ? std::conj(entry(j, i, direct(j, i), opposite(i, j)))
                                   : entry(i, j, direct(i, j), opposite(j, i));
    });
    for (Index j = 0; j < panel.cols; ++j) {
      bytes.clear();
      writer.append_column(bytes, std::span(panel.values).subspan(j * length, length),
                           a.precision());
      file.write(bytes);
    }
  }
  file.commit();
}

void save_general(const std::filesystem::path& path, const Matrix& a, bool is_vector) {
  if (a.triangle()) refuse(path, "the matrix to save stores only one triangle");
  save_entries(path, a, is_vector, [](Index, Index, Value value, Value) { return value; });
}

void require_triangle_to_save(const std::filesystem::path& path, Uplo uplo, const Matrix& a) {
  if (a.cols() != a.rows() || a.triangle().value_or(uplo) != uplo) {
    refuse(path, "the matrix to save must be square, and store that triangle");
  }
}

}  // namespace

void require_writable_matrix_file(const std::filesystem::path& path) {
  writer_for(path);
  const ReplacementFile trial(path);
}

void save(const std::filesystem::path& path, const Matrix& a, const Names& /*names*/) {
  save_general(path, a, false);
}

void save_vector(const std::filesystem::path& path, const Matrix& a, const Names& /*names*/) {
  if (a.cols() != 1) refuse(path, "the vector to save must be one column");
  save_general(path, a, true);
}

void save_triangular(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                     const Names& /*names*/) {
  require_triangle_to_save(path, uplo, a);
  save_entries(path, a, false, [&](Index i, Index j, Value value, Value) {
    return (uplo == Uplo::Lower ? i < j : i > j) ? 0 : value;
  });
}

void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                    const Names& /*names*/) {
  require_triangle_to_save(path, uplo, a);
  save_entries(path, a, false, [&](Index i, Index j, Value value, Value opposite) {
    if (i == j) return Value(value.real());
    return (uplo == Uplo::Lower ? i < j : i > j) ? std::conj(opposite) : value;
  });
}

}  // namespace tilesolve
