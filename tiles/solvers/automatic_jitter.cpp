#include "tiles/solvers/automatic_jitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tiles/solvers/tuning.hpp"

namespace tilesolve::detail {

AutomaticJitter::AutomaticJitter(Precision precision, std::span<const double> diagonal)
    : next_exponent_(tuning::least_jitter_exponent(is_single(precision))) {
  if (diagonal.empty()) return;
  mean_ = static_cast<double>(std::accumulate(diagonal.begin(), diagonal.end(), 0.0L) /
                              std::ssize(diagonal));
  const auto least = std::ranges::min_element(diagonal);
  least_ = *least;
  column_of_least_ = least - diagonal.begin() + 1;
}

bool AutomaticJitter::grow() {
  if (!(mean_ > 0 && std::isfinite(mean_)) || next_exponent_ > tuning::most_jitter_exponent)
    return false;
  amount_ = mean_ * std::pow(10.0, next_exponent_++);
  return true;
}

bool AutomaticJitter::tolerates(const Dependence& dependence) const {
  return amount_ > 0 && dependence.distance >= tuning::least_jittered_distance;
}

// The amounts follow the mean entry, which says little of a variable in smaller units.
std::optional<Warning> AutomaticJitter::warning() const {
  if (amount_ == 0 || amount_ <= tuning::most_jitter_share * least_) return std::nullopt;
  return Warning{Warning::Kind::LargeJitter, column_of_least_,
                 fmt::format("the automatic jitter, {:.3g}, is large beside diagonal entry {}, "
                             "which was {:.3g}; bring the variables to like units first",
                             amount_, column_of_least_, least_)};
}

NotPositiveDefinite AutomaticJitter::last_error(const NotPositiveDefinite& error) const {
  if (amount_ == 0) return error;
  return {fmt::format("{}, even with a jitter of {:.3g}", error.what(), amount_), error.info()};
}

}  // namespace tilesolve::detail
