#include <fmt/format.h>

#include <cmath>

#include "tiles/routines/operands.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/source.hpp"

namespace tilesolve {
namespace {

using namespace detail;

Pattern pattern_of(TestMatrix::Kind kind, Index size, double jitter) {
  const auto n = static_cast<double>(size);
  switch (kind) {
    case TestMatrix::Kind::Hilbert:
      return {Pattern::Kind::hilbert, 2 * n + jitter};
    case TestMatrix::Kind::Random:
      return {Pattern::Kind::random, n + jitter};
    case TestMatrix::Kind::Kernel:
      return {Pattern::Kind::kernel, jitter};
    default:
      return {Pattern::Kind::min, jitter};
  }
}

}  // namespace

TestMatrix::TestMatrix(Kind kind, double jitter) : kind_(kind), jitter_(jitter) {
  if (!std::isfinite(jitter)) throw InvalidArgument(fmt::format("the jitter cannot be {}", jitter));
}

void TestMatrix::load(Uplo uplo, const Matrix& a) const {
  require_triangle(uplo, a);
  generate(pattern_of(kind_, a.rows(), jitter_), part_of(uplo), a);
}

void TestMatrix::load_columns(Index first, const Matrix& columns) const {
  require_general(columns);
  if (first < 0 || first > columns.rows() - columns.cols()) {
    throw InvalidArgument(fmt::format("a matrix of size {} has no {} columns from column {}",
                                      columns.rows(), columns.cols(), first));
  }
  Pattern pattern = pattern_of(kind_, columns.rows(), jitter_);
  pattern.first_col = first;
  generate(pattern, Part::Full, columns);
}

void RandomMatrix::load_columns(Index first, const Matrix& columns) const {
  require_general(columns);
  if (first < 0) throw InvalidArgument(fmt::format("a matrix has no column {}", first));
  generate({.kind = Pattern::Kind::general, .first_col = first}, Part::Full, columns);
}

}  // namespace tilesolve
