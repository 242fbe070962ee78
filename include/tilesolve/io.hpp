#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilesolve/matrix.hpp"
#include "tilesolve/source.hpp"
#include "tilesolve/types.hpp"

// Matrix files: NumPy's .npy, Matrix Market, tables of text such as CSV, and the relationship
// matrices of GCTA and PLINK.

namespace tilesolve {

/// What a file calls the rows and columns. Each is empty if it has no such names.
struct Names {
  std::vector<std::string> rows{};
  std::vector<std::string> cols{};
  /// The cell above the row names. If it is "FID\tIID", they are sample ids in two columns, and
  /// each has a tab between its two parts.
  std::string corner{};
};

/// How a table of text is written. What is left empty is found by trying each plausible reading,
/// and a table that two of them fit is refused. Other formats ignore it.
struct TableFormat {
  std::optional<bool> header{};
  std::optional<bool> row_names{};
  /// One of , ; | and \t, or a space for any run of blanks, or \n for a single column.
  std::optional<char> delimiter{};
  /// A point or a comma.
  std::optional<char> decimal{};
};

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

  /// Reads the header only, or all of a table, which has none. Parsed text is held in host memory,
  /// and a binary file is held open, until the last copy of this object is gone.
  explicit MatrixFile(const std::filesystem::path& path);
  MatrixFile(const std::filesystem::path& path, const Options& options);
  MatrixFile(const std::filesystem::path& path, const Options& options, const TableFormat& format);

  [[nodiscard]] Index size() const;
  /// The precision that holds the file's values.
  [[nodiscard]] Precision precision() const;
  /// Both are filled if the file names either.
  [[nodiscard]] Names names() const;
  /// How a table was read, with every field set. Empty for other formats.
  [[nodiscard]] std::optional<TableFormat> table_format() const;
  /// What is legal in the file, but may be a mistake.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The same file with another jitter, which is not opened or parsed again.
  [[nodiscard]] MatrixFile with_jitter(double jitter) const;

  /// As Source says, where N is size().
  void load(Uplo uplo, const Matrix& a) const override;
  void load_columns(Index first, const Matrix& columns) const override;

 private:
  friend class GeneralMatrixFile;
  struct State;
  std::shared_ptr<State> state_;
  double jitter_;
};

/// Any matrix or vector in a file, such as right-hand sides. A vector is one column.
class TILESOLVE_API GeneralMatrixFile final : public GeneralSource {
 public:
  /// `expected_rows` settles what text leaves open, such as whether a first line of numbers is a
  /// header. The file may still have another number of rows.
  explicit GeneralMatrixFile(const std::filesystem::path& path,
                             std::optional<Index> expected_rows = std::nullopt);
  GeneralMatrixFile(const std::filesystem::path& path, std::optional<Index> expected_rows,
                    const TableFormat& format);
  /// For a file that must hold a square matrix, which settles such things too.
  static GeneralMatrixFile square(const std::filesystem::path& path);
  static GeneralMatrixFile square(const std::filesystem::path& path, const TableFormat& format);
  /// For a file that must have A's rows. If both have sample ids, the rows are put in A's order.
  static GeneralMatrixFile right_hand_sides(const std::filesystem::path& path, const MatrixFile& a,
                                            const TableFormat& format = {});
  static GeneralMatrixFile right_hand_sides(const std::filesystem::path& path,
                                            const GeneralMatrixFile& a,
                                            const TableFormat& format = {});

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;
  /// Whether the file has one dimension, as a .npy of shape (N,) has.
  [[nodiscard]] bool is_vector() const;
  /// The precision that holds the file's values.
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] Names names() const;
  /// How a table was read, with every field set. Empty for other formats.
  [[nodiscard]] std::optional<TableFormat> table_format() const;
  /// What is legal in the file, but may be a mistake.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Throws InvalidArgument if names or empty rows show that the rows are not in the order of A's.
  void require_rows_of(const MatrixFile& a) const;
  void require_rows_of(const GeneralMatrixFile& a) const;

  /// Sets `a`, which must have the file's shape and store every entry.
  /// @param[out] a rows() x cols().
  void load(const Matrix& a) const;
  void load_columns(Index first, const Matrix& columns) const override;

 private:
  struct State;
  explicit GeneralMatrixFile(std::shared_ptr<State> state);
  std::shared_ptr<State> state_;
};

/// Throws InvalidArgument unless `path` has a known extension and can be written.
TILESOLVE_API void require_writable_matrix_file(const std::filesystem::path& path);

// These replace the file at the end, in one step, so a failure leaves an existing one as it was.
// The extension of `path` chooses the format. `names` has none, or one for each row or column; they
// go to the formats that have a place for them.

/// Writes a matrix that stores every entry.
/// @param[in] a M x N.
TILESOLVE_API void save(const std::filesystem::path& path, const Matrix& a,
                        const Names& names = {});

/// Likewise for a single column, which a .npy file gets with one dimension.
/// @param[in] a M x 1.
TILESOLVE_API void save_vector(const std::filesystem::path& path, const Matrix& a,
                               const Names& names = {});

/// Writes one triangle of `a`, with zeros in the other.
/// @param[in] a N x N.
TILESOLVE_API void save_triangular(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                                   const Names& names = {});

/// Writes the whole Hermitian matrix of which `a` holds one triangle.
/// @param[in] a N x N.
TILESOLVE_API void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                                  const Names& names = {});

/// Files that belong together, such as LU's factors and pivots. Each is written at once, but no
/// destination changes before commit(). A matrix on a cluster is the exception, and does not wait.
class TILESOLVE_API OutputFiles {
 public:
  OutputFiles();
  ~OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  /// As the functions above.
  void save(const std::filesystem::path& path, const Matrix& a, const Names& names = {});
  void save_vector(const std::filesystem::path& path, const Matrix& a, const Names& names = {});
  void save_triangular(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                       const Names& names = {});
  void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                      const Names& names = {});
  void save_text(const std::filesystem::path& path, std::string_view text);

  /// Replaces all the files, or throws and leaves them all as they were.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesolve
