#include "apps/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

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

// What R and pandas write when the rows have no names.
bool merely_count(const std::vector<std::string>& names) {
  Index next = names.front() == "0" ? 0 : 1;
  return std::ranges::all_of(
      names, [&](const std::string& name) { return name == std::to_string(next++); });
}

// Rows are matched by position. Two lists with no name in common say nothing against that.
void require_same_order(const Options& options, const std::vector<std::string>& of_a,
                        const std::vector<std::string>& of_b) {
  if (of_a.empty() || of_b.empty() || of_a == of_b || (merely_count(of_a) && merely_count(of_b)))
    return;
  const std::set<std::string_view> known(of_a.begin(), of_a.end());
  if (std::ranges::none_of(of_b, [&](const std::string& name) { return known.contains(name); }))
    return;
  const auto [in_a, in_b] = std::ranges::mismatch(of_a, of_b);
  throw InvalidArgument(
      fmt::format("{}: row {} is \"{}\", but the matrix's is \"{}\"; the rows must be the same, in "
                  "the same order",
                  options.rhs->string(), in_a - of_a.begin() + 1, *in_b, *in_a));
}

}  // namespace

std::unique_ptr<Source> open_source(const Options& options, double jitter) {
  if (!options.input) return std::make_unique<TestMatrix>(options.matrix, jitter);
  return std::make_unique<MatrixFile>(*options.input,
                                      MatrixFile::Options{.trust = options.uplo, .jitter = jitter});
}

Problem::Problem(const Options& options)
    : source(open_source(options, options.jitter)), n(options.n), precision(Precision::Double) {
  if (const auto* file = dynamic_cast<const MatrixFile*>(source.get())) {
    n = file->size();
    precision = file->precision();
    names = file->names();
  }
  if (options.rhs) {
    rhs.emplace(*options.rhs, n);
    if (rhs->rows() != n) {
      throw InvalidArgument(
          fmt::format("{}: the right-hand sides are {} x {}, and need the matrix's {} rows",
                      options.rhs->string(), rhs->rows(), rhs->cols(), n));
    }
    require_same_order(options, names.rows, rhs->names().rows);
    precision = holding_both(precision, rhs->precision());
  }
  precision = options.precision.value_or(precision);
}

}  // namespace tilesolve::app
