#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

#include "tiles/core/scalar.hpp"
#include "tiles/io/reader.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve {
namespace {

using namespace io;

constexpr Index patch_side = 512;

std::unique_ptr<Reader> open_reader(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse(path, error.message());
  if (!is_regular_file(status)) {
    refuse(path, "this is not a regular file, which is needed because it is read more than once");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, std::generic_category().message(errno));
  if (file.peek() == 0x93) return open_npy(path);
  if (path.extension() == ".npz")
    refuse(path, "this is an archive; save the one array with numpy.save");
  return open_matrix_market(path);
}

std::string spell(Value value) {
  if (value.imag() == 0) return fmt::format("{}", value.real());
  return fmt::format("{}{:+}i", value.real(), value.imag());
}

bool is_finite(Value value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

// One pass over a file, which shows it as an exactly Hermitian matrix or refuses it.
class HermitianReader {
 public:
  HermitianReader(const std::filesystem::path& path, const Header& header,
                  const MatrixFile::Options& options)
      : path_(path), options_(options), reader_(open_reader(path)) {
    if (reader_->header() != header) refuse(path_, "the file changed while it was in use");
    for (Index i = 0; i < header.rows; ++i) {
      Patch entry(i, i, 1, 1);
      reader_->read(entry);
      scales_.push_back(std::sqrt(std::abs(entry(i, i))));
    }
  }

  /// `patch` is in the file's numbering, and goes to the columns `first` further left in `target`.
  void transfer(Patch patch, const Matrix& target, Index first) {
    Patch opposite = patch.opposite();
    reader_->read(patch);
    reader_->read(opposite);
    detail::with_element_type(target.precision(), [&]<class T>() {
      std::vector<T> values;
      values.reserve(patch.values.size());
      patch.for_each([&](Index i, Index j) {
        values.push_back(narrowed<T>(i, j, agreed(i, j, patch(i, j), opposite(j, i))));
      });
      write(values, patch, target, first);
    });
  }

  void require_symmetry() const {
    if (worst_.excess <= 1) return;
    if (worst_.i == worst_.j) {
      refuse(path_, fmt::format("the matrix is not Hermitian: diagonal entry {} is {}, not real",
                                worst_.i + 1, spell(worst_.value)));
    }
    refuse(path_,
           fmt::format("the matrix is not {0}: entry ({1}, {2}) is {3}, but ({2}, {1}) is "
                       "{4}; to use one triangle alone, name it with --uplo",
                       is_complex(reader_->header().precision) ? "Hermitian" : "symmetric",
                       worst_.i + 1, worst_.j + 1, spell(worst_.value), spell(worst_.opposite)));
  }

  /// The triangle that transfer() may touch, where the target stores both.
  std::optional<Uplo> only;

 private:
  struct Mismatch {
    double excess = 0;  // over the tolerance
    Index i = 0;
    Index j = 0;
    Value value;
    Value opposite;
  };

  Value agreed(Index i, Index j, Value value, Value opposite) {
    const bool is_source = options_.trust == Uplo::Upper ? i <= j : i >= j;
    if (is_source || !options_.trust) require_finite(i, j, value);
    if (!is_source || !options_.trust) require_finite(j, i, opposite);
    if (i == j || !options_.trust) compare(i, j, value, opposite);
    if (i == j) return value.real() + options_.jitter;
    return is_source ? value : std::conj(opposite);
  }

  // Rounding is that of six printed digits, or of single precision on the diagonal's scale.
  void compare(Index i, Index j, Value value, Value opposite) {
    if (value == std::conj(opposite)) return;
    const double tolerance = 2e-5 * std::abs(value) + 1e-6 * scales_[i] * scales_[j];
    const double excess = std::abs(value - std::conj(opposite)) / tolerance;
    if (excess > worst_.excess) worst_ = {excess, i, j, value, opposite};
  }

  void require_finite(Index i, Index j, Value value) const {
    if (!is_finite(value)) refuse_entry(i, j, value, "which is not finite");
  }

  template <Element T>
  [[nodiscard]] T narrowed(Index i, Index j, Value value) const {
    if (!is_complex(precision_of<T>) && value.imag() != 0) {
      refuse_entry(i, j, value, "which needs a complex precision");
    }
    const T result = detail::narrow<T>(value);
    if (!is_finite(result)) refuse_entry(i, j, value, "which overflows in this precision");
    return result;
  }

  [[noreturn]] void refuse_entry(Index i, Index j, Value value, const char* cause) const {
    refuse(path_, fmt::format("entry ({}, {}) is {}, {}", i + 1, j + 1, spell(value), cause));
  }

  template <Element T>
  void write(const std::vector<T>& values, const Patch& patch, const Matrix& target,
             Index first) const {
    if (!only || patch.row != patch.col) {
      return target.write(patch.row, patch.col - first, patch.rows, patch.cols, values.data(),
                          patch.rows);
    }
    for (Index j = 0; j < patch.cols; ++j) {
      const Index top = only == Uplo::Lower ? j : 0;
      const Index height = only == Uplo::Lower ? patch.rows - j : j + 1;
      target.write(patch.row + top, patch.col + j, height, 1, &values[top + j * patch.rows],
                   height);
    }
  }

  std::filesystem::path path_;
  MatrixFile::Options options_;
  std::unique_ptr<Reader> reader_;
  std::vector<double> scales_;
  Mismatch worst_;
};

}  // namespace

struct MatrixFile::State {
  std::filesystem::path path;
  Options options;
  Header header;
  /// Open from the first panel of columns to the last, so that text is parsed once for them all.
  std::optional<HermitianReader> column_pass;
  Names names{};

  [[nodiscard]] Patch patch_at(Index row, Index col, Index col_end) const {
    return {row, col, std::min(patch_side, header.rows - row), std::min(patch_side, col_end - col)};
  }
};

MatrixFile::MatrixFile(const std::filesystem::path& path) : MatrixFile(path, Options{}) {}

MatrixFile::MatrixFile(const std::filesystem::path& path, const Options& options)
    : state_(std::make_shared<State>(State{path, options, open_reader(path)->header(), {}})) {
  const Header& header = state_->header;
  if (header.rows != header.cols) {
    refuse(path, fmt::format("the matrix is {} x {}, not square", header.rows, header.cols));
  }
}

Index MatrixFile::size() const { return state_->header.rows; }
Precision MatrixFile::precision() const { return state_->header.precision; }
Names MatrixFile::names() const { return state_->names; }

void MatrixFile::load(Uplo uplo, const Matrix& a) const {
  const Index n = size();
  if (a.rows() != n || a.cols() != n || a.triangle().value_or(uplo) != uplo) {
    refuse(state_->path, fmt::format("the target must be {0} x {0}, and store that triangle", n));
  }
  HermitianReader reader(state_->path, state_->header, state_->options);
  if (!a.triangle()) reader.only = uplo;
  for (Index col = 0; col < n; col += patch_side) {
    const bool lower = uplo == Uplo::Lower;
    for (Index row = lower ? col : 0; row < (lower ? n : col + 1); row += patch_side) {
      reader.transfer(state_->patch_at(row, col, n), a, 0);
    }
  }
  reader.require_symmetry();
}

void MatrixFile::load_columns(Index first, const Matrix& panel) const {
  if (panel.rows() != size() || panel.triangle() || first < 0 || first > size() - panel.cols()) {
    refuse(state_->path,
           fmt::format("the target must be whole columns of a matrix of size {}", size()));
  }
  auto pass = std::exchange(state_->column_pass, std::nullopt);
  if (!pass || first == 0) pass.emplace(state_->path, state_->header, state_->options);
  const Index end = first + panel.cols();
  for (Index col = first; col < end; col += patch_side) {
    for (Index row = 0; row < size(); row += patch_side) {
      pass->transfer(state_->patch_at(row, col, end), panel, first);
    }
  }
  pass->require_symmetry();
  if (end < size()) state_->column_pass = std::move(pass);
}

struct GeneralMatrixFile::State {
  std::filesystem::path path;
  Header header;
  Names names{};
};

GeneralMatrixFile::GeneralMatrixFile(const std::filesystem::path& path,
                                     std::optional<Index> /*expected_rows*/)
    : state_(std::make_shared<State>(State{path, open_reader(path)->header()})) {}

Index GeneralMatrixFile::rows() const { return state_->header.rows; }
Index GeneralMatrixFile::cols() const { return state_->header.cols; }
bool GeneralMatrixFile::is_vector() const { return state_->header.is_vector; }
Precision GeneralMatrixFile::precision() const { return state_->header.precision; }
Names GeneralMatrixFile::names() const { return state_->names; }

void GeneralMatrixFile::load(const Matrix& a) const {
  const auto& path = state_->path;
  if (a.rows() != rows() || a.cols() != cols() || a.triangle()) {
    refuse(path, fmt::format("the target must be {} x {}, and store every entry", rows(), cols()));
  }
  const auto reader = open_reader(path);
  if (reader->header() != state_->header) refuse(path, "the file changed while it was in use");
  for (Index col = 0; col < cols(); col += patch_side) {
    Patch patch(0, col, rows(), std::min(patch_side, cols() - col));
    reader->read(patch);
    detail::with_element_type(a.precision(), [&]<class T>() {
      std::vector<T> values;
      patch.for_each([&](Index i, Index j) {
        values.push_back(detail::narrow<T>(patch(i, j)));
        if (is_finite(values.back()) && (is_complex(a.precision()) || patch(i, j).imag() == 0))
          return;
        refuse(path, fmt::format("entry ({}, {}) is {}, which is not finite in this precision",
                                 i + 1, j + 1, spell(patch(i, j))));
      });
      a.write(0, col, patch.rows, patch.cols, values.data(), patch.rows);
    });
  }
}

}  // namespace tilesolve
