#include "tiles/solvers/full_rank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/aliases.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

void require_full_rank(const Matrix& factors, const std::vector<double>& lengths) {
  std::vector<double> sizes;
  for (const Scalar entry : complex_diagonal_of(factors)) sizes.push_back(std::abs(entry));
  if (sizes.empty()) return;
  const bool tall = factors.rows() >= factors.cols();
  const char* line = tall ? "column" : "row";
  const auto number_of = [&](auto entry) -> Index { return entry - sizes.begin() + 1; };
  const double eps = 2 * unit_roundoff(factors.precision());
  const char* advice = is_single(factors.precision()) ? "; double precision may help" : "";

  const auto bad = std::ranges::find_if(sizes, [](double size) { return !std::isfinite(size); });
  if (bad != sizes.end()) {
    throw Singular(
        fmt::format("{} {} of the matrix holds a NaN or an infinity, or its length overflows", line,
                    number_of(bad)),
        number_of(bad));
  }

  const double largest = largest_of(sizes);
  const auto longer = static_cast<double>(std::max(factors.rows(), factors.cols()));
  const double least = longer * eps;
  const auto small =
      std::ranges::find_if(sizes, [&](double size) { return size == 0 || size / largest < least; });
  if (small != sizes.end()) {
    throw Singular(
        fmt::format("the matrix does not have full rank: {} {} depends on those before it, or is "
                    "far smaller than the others "
                    "(its diagonal entry of R is {:.2g}, under {:.2g} times the largest, {:.2g}){}",
                    line, number_of(small), *small, least, largest, advice),
        number_of(small));
  }

  // That test misses a dependence among columns that are far longer than R's diagonal entries, as
  // among an intercept, ages and years of birth, for their rounding errors are that much larger.
  const Index order = std::ssize(sizes);
  const double distance = bound_least_singular_value(tall ? Uplo::Upper : Uplo::Lower,
                                                     leading(factors, order, order), lengths);
  if (distance >= (2 + std::sqrt(longer)) * eps) return;
  std::ranges::transform(sizes, lengths, sizes.begin(), std::divides());
  const Index weakest = number_of(std::ranges::min_element(sizes));
  throw Singular(
      fmt::format(
          "the matrix does not have full rank: {} {} depends on the others, to within rounding{}",
          line, weakest, advice),
      weakest);
}

}  // namespace tilesolve::detail
