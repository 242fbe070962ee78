#include "tiles/solvers/full_rank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/aliases.hpp"
#include "tiles/solvers/norm_estimate.hpp"
#include "tiles/solvers/tuning.hpp"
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

  // With A's columns scaled to length 1, R's diagonal entries bound its least singular value.
  std::ranges::transform(sizes, lengths, sizes.begin(),
                         [](double size, double length) { return size == 0 ? 0 : size / length; });
  const double least = tuning::rank_distance(std::max(factors.rows(), factors.cols())) * eps;
  auto dependent = std::ranges::find_if(sizes, [&](double size) { return size < least; });
  if (dependent == sizes.end()) {
    // That bound is loose if the last dependent column has little weight, as ages have beside an
    // intercept and years of birth.
    const Index order = std::ssize(sizes);
    if (bound_least_singular_value(tall ? Uplo::Upper : Uplo::Lower, leading(factors, order, order),
                                   lengths) >= least)
      return;
    require_normal_diagonal(factors);
    dependent = std::ranges::min_element(sizes);
  }
  throw Singular(
      fmt::format(
          "the matrix does not have full rank: {} {} depends on the others, to within rounding{}",
          line, number_of(dependent), advice),
      number_of(dependent));
}

}  // namespace tilesolve::detail
