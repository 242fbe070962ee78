#include "apps/problem.hpp"

#include <fmt/format.h>

#include "tiles/core/scalar.hpp"

namespace tilesolve::app {
namespace {

// The least precision that holds the values of both.
Precision holding_both(Precision one, Precision other) {
  const bool single = detail::is_single(one) && detail::is_single(other);
  if (is_complex(one) || is_complex(other))
    return single ? Precision::ComplexSingle : Precision::ComplexDouble;
  return single ? Precision::Single : Precision::Double;
}

}  // namespace

Problem::Problem(const Options& options) : matrix(options.matrix), n(options.n) {
  if (options.input) {
    file.emplace(*options.input, MatrixFile::Options{.trust = options.uplo});
    n = file->size();
    precision = file->precision();
    names = file->names();
  }
  source = with_jitter(options.jitter);
  if (options.rhs) {
    rhs.emplace(*options.rhs, n);
    if (rhs->rows() != n) {
      throw InvalidArgument(
          fmt::format("{}: the right-hand sides are {} x {}, and need the matrix's {} rows",
                      options.rhs->string(), rhs->rows(), rhs->cols(), n));
    }
    if (file) rhs->require_rows_of(*file);
    precision = holding_both(precision, rhs->precision());
  }
  precision = options.precision.value_or(precision);
}

std::unique_ptr<Source> Problem::with_jitter(double jitter) const {
  if (file) return std::make_unique<MatrixFile>(file->with_jitter(jitter));
  return std::make_unique<TestMatrix>(matrix, jitter);
}

}  // namespace tilesolve::app
