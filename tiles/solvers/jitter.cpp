#include "tilesolve/jitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/internals.hpp"
#include "tiles/solvers/tuning.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

std::vector<double> automatic_amounts(const Matrix& a, std::span<const double> diagonal) {
  const auto mean =
      static_cast<double>(std::accumulate(diagonal.begin(), diagonal.end(), 0.0L) / a.rows());
  std::vector<double> amounts{0};
  if (!(mean > 0 && std::isfinite(mean))) return amounts;
  for (int exponent = tuning::least_jitter_exponent(is_single(a.precision()));
       exponent <= tuning::most_jitter_exponent; ++exponent) {
    amounts.push_back(mean * std::pow(10.0, exponent));
  }
  return amounts;
}

void add_to_diagonal(double amount, Uplo uplo, const Matrix& a) {
  if (amount == 0) return;
  run_flow(
      a, [&](Flow& flow) { algorithms::shift_diagonal(flow, amount, part_of(uplo), block_of(a)); });
}

std::vector<double> shifted(std::vector<double> diagonal, double amount) {
  for (double& entry : diagonal) entry += amount;
  return diagonal;
}

void require_independence(const std::optional<Dependence>& found, double amount) {
  if (!found || (amount > 0 && found->distance >= tuning::least_jittered_distance)) return;
  throw NotPositiveDefinite(
      fmt::format("the matrix is not positive definite: row {} depends on the others",
                  found->column),
      found->column);
}

// The amounts follow the mean entry, which says little of a variable in smaller units.
void warn_if_swamped(const Matrix& a, std::span<const double> diagonal, double amount) {
  const auto least = std::ranges::min_element(diagonal);
  if (amount == 0 || amount <= tuning::most_jitter_share * *least) return;
  const Index column = least - diagonal.begin() + 1;
  engine_of(a).warn({Warning::Kind::LargeJitter, column,
                     fmt::format("the automatic jitter, {:.3g}, is large beside diagonal entry {}, "
                                 "which was {:.3g}; bring the variables to like units first",
                                 amount, column, *least)});
}

}  // namespace

Jitter Jitter::fixed(double amount) {
  if (!std::isfinite(amount)) throw InvalidArgument(fmt::format("the jitter cannot be {}", amount));
  Jitter jitter;
  jitter.amount_ = amount;
  return jitter;
}

Jitter Jitter::automatic() {
  Jitter jitter;
  jitter.automatic_ = true;
  return jitter;
}

Jitter Jitter::automatic(const Source& original) {
  Jitter jitter = automatic();
  jitter.original_ = &original;
  return jitter;
}

double SolverInternals::attempt_with(const Jitter& jitter, Uplo uplo, const Matrix& a,
                                     const Attempt& attempt) {
  std::vector<double> diagonal;
  if (jitter.automatic_ || engine_of(a).wants_warnings()) diagonal = diagonal_of(uplo, a);
  const auto attempt_adding = [&](double amount) {
    add_to_diagonal(amount, uplo, a);
    return attempt(shifted(diagonal, amount));
  };
  if (!jitter.automatic_) {
    if (const auto found = attempt_adding(jitter.amount_)) warn_of(*found, a);
    return jitter.amount_;
  }

  const std::vector<double> amounts = automatic_amounts(a, diagonal);
  std::optional<Matrix> backup;
  if (jitter.original_ == nullptr) backup = copy_on_host(uplo, a);
  for (std::size_t tried = 0;; ++tried) {
    try {
      require_independence(attempt_adding(amounts[tried]), amounts[tried]);
    } catch (const NotPositiveDefinite& error) {
      backup ? lacpy(uplo, *backup, a) : jitter.original_->load(uplo, a);
      engine_of(a).wait();
      if (tried + 1 < amounts.size()) continue;
      if (tried == 0) throw;
      throw NotPositiveDefinite(
          fmt::format("{}, even with a jitter of {:.3g}", error.what(), amounts[tried]),
          error.info());
    }
    warn_if_swamped(a, diagonal, amounts[tried]);
    return amounts[tried];
  }
}

}  // namespace tilesolve
