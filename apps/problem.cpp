#include "apps/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tiles/core/scalar.hpp"
#include "tiles/io/text.hpp"

namespace tilesolve::app {
namespace {

// The least precision that holds the values of both.
Precision holding_both(Precision one, Precision other) {
  const bool single = detail::is_single(one) && detail::is_single(other);
  if (is_complex(one) || is_complex(other))
    return single ? Precision::ComplexSingle : Precision::ComplexDouble;
  return single ? Precision::Single : Precision::Double;
}

template <class File>
GeneralMatrixFile open_right_hand_sides(const Options& options, const std::optional<File>& matrix,
                                        Index rows) {
  if (matrix) return GeneralMatrixFile::right_hand_sides(*options.rhs, *matrix, options.rhs_format);
  GeneralMatrixFile rhs(*options.rhs, rows, options.rhs_format);
  if (rhs.rows() == rows) return rhs;
  throw InvalidArgument(
      fmt::format("{}: the right-hand sides are {} x {}, and need the matrix's {} rows{}",
                  options.rhs->string(), rhs.rows(), rhs.cols(), rows,
                  rhs.table_format() && rhs.rows() == rows + 1
                      ? "; if the first row holds names, give --rhs-header yes"
                      : ""));
}

InputFile described(const std::filesystem::path& path, const GeneralMatrixFile& file) {
  return {path, file.rows(), file.cols(), file.table_format(), file.warnings()};
}

template <class Open>
std::optional<GeneralMatrixFile> if_readable(Open open) {
  try {
    return open();
  } catch (const InvalidArgument&) {
    return std::nullopt;
  }
}

// A factorization takes any shape. Some tables make sense only as a square, and some in two ways.
GeneralMatrixFile open_for_factoring(const std::filesystem::path& path, const TableFormat& format) {
  const auto square = if_readable([&] { return GeneralMatrixFile::square(path, format); });
  if (!square) return {path, std::nullopt, format};
  TableFormat unnamed = format;
  unnamed.row_names = format.row_names.value_or(false);
  auto other = if_readable([&] { return GeneralMatrixFile(path, std::nullopt, format); });
  if (!other) other = if_readable([&] { return GeneralMatrixFile(path, std::nullopt, unnamed); });
  if (!other || (other->rows() == square->rows() && other->cols() == square->cols()))
    return *square;
  if (format.header && format.row_names) return *other;
  throw InvalidArgument(
      fmt::format("{0}: this is either {1} x {2}, or {3} x {3} with names or its size before the "
                  "values; say which with --header and --row-names",
                  path.string(), other->rows(), other->cols(), square->rows()));
}

// Where any height will do, a spreadsheet's last row would pass for one more equation.
void require_no_totals(const std::filesystem::path& path, const Names& names) {
  if (names.rows.empty()) return;
  const std::string last = io::lower_case(names.rows.back());
  constexpr std::array summaries{"total", "totals", "grand total", "sum", "mean", "average"};
  if (std::ranges::find(summaries, last) == summaries.end()) return;
  throw InvalidArgument(
      fmt::format("{}: the last row is named \"{}\", and may be made of the others; remove it, "
                  "or rename it if it is data",
                  path.string(), names.rows.back()));
}

GeneralMatrixFile open_general(const Options& options) {
  const TableFormat& format = options.input_format;
  const auto of_any_shape = [&] { return GeneralMatrixFile(*options.input, std::nullopt, format); };
  if (options.command == Command::LeastSquares) return of_any_shape();
  if (options.command == Command::Factor) return open_for_factoring(*options.input, format);
  try {
    return GeneralMatrixFile::square(*options.input, format);
  } catch (const InvalidArgument& error) {
    const auto other = if_readable(of_any_shape);
    if (!options.rhs || !other || other->rows() == other->cols()) throw;
    throw InvalidArgument(fmt::format("{}; for least squares, see tilesolve lstsq", error.what()));
  }
}

}  // namespace

Problem::Problem(const Options& options) : matrix(options.matrix), n(options.n) {
  if (options.input) {
    file.emplace(*options.input, MatrixFile::Options{.trust = options.uplo}, options.input_format);
    n = file->size();
    precision = file->precision();
    names = file->names();
    files.input = {*options.input, n, n, file->table_format(), file->warnings()};
  }
  source = with_jitter(options.jitter);
  if (options.rhs) {
    rhs = open_right_hand_sides(options, file, n);
    files.rhs = described(*options.rhs, *rhs);
    precision = holding_both(precision, rhs->precision());
  }
  precision = options.precision.value_or(precision);
}

std::unique_ptr<Source> Problem::with_jitter(double jitter) const {
  if (file) return std::make_unique<MatrixFile>(file->with_jitter(jitter));
  return std::make_unique<TestMatrix>(matrix, jitter);
}

GeneralProblem::GeneralProblem(const Options& options) : rows(options.n), cols(options.n) {
  std::optional<GeneralMatrixFile> file;
  if (options.input) {
    file = open_general(options);
    rows = file->rows();
    cols = file->cols();
    precision = file->precision();
    names = file->names();
    files.input = described(*options.input, *file);
    if (rows != cols || options.command == Command::LeastSquares)
      require_no_totals(*options.input, names);
    source = std::make_unique<GeneralMatrixFile>(*file);
  } else if (options.unsymmetric) {
    source = std::make_unique<RandomMatrix>();
  } else {
    source = std::make_unique<TestMatrix>(options.matrix);
  }
  if (options.rhs) {
    rhs = open_right_hand_sides(options, file, rows);
    files.rhs = described(*options.rhs, *rhs);
    precision = holding_both(precision, rhs->precision());
  }
  precision = options.precision.value_or(precision);
  if (rows != cols && options.command == Command::Factor && (options.rcond || options.full_check)) {
    throw InvalidArgument(fmt::format(
        "--rcond and --check full need a square matrix, and this is {} x {}", rows, cols));
  }
}

}  // namespace tilesolve::app
