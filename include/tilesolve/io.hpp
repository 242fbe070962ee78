#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "tilesolve/matrix.hpp"
#include "tilesolve/source.hpp"
#include "tilesolve/types.hpp"

// Matrix files: Matrix Market (.mtx, .mtx.gz) and NumPy (.npy).

namespace tilesolve {

/// A Hermitian matrix in a file. A file that cannot be used gives InvalidArgument, with the place
/// and the cause.
class TILESOLVE_API MatrixFile final : public Source {
 public:
  struct Options {
    /// The triangle to believe. Without it, a file whose triangles disagree is refused.
    std::optional<Uplo> trust{};
    /// Added to the diagonal.
    double jitter = 0;
  };

  /// Reads the header only.
  explicit MatrixFile(const std::filesystem::path& path);
  MatrixFile(const std::filesystem::path& path, const Options& options);

  [[nodiscard]] Index size() const;
  /// The precision that holds the file's values.
  [[nodiscard]] Precision precision() const;

  void load(Uplo uplo, const Matrix& a) const override;
  void load_columns(Index first, const Matrix& panel) const override;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Throws InvalidArgument unless `path` has a known extension and can be written.
TILESOLVE_API void require_writable_matrix_file(const std::filesystem::path& path);

/// Writes the whole Hermitian matrix of which `a` holds one triangle. The file is replaced at the
/// end, in one step, so a failure leaves an existing one as it was.
TILESOLVE_API void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a);

}  // namespace tilesolve
