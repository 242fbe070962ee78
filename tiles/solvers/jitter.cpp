#include "tilesolve/jitter.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/solvers/automatic_jitter.hpp"
#include "tiles/solvers/internals.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

std::vector<double> shifted(std::vector<double> diagonal, double amount) {
  for (double& entry : diagonal) entry += amount;
  return diagonal;
}

}  // namespace

void detail::add_to_diagonal(double amount, Uplo uplo, const Matrix& a) {
  if (amount == 0) return;
  run_flow(
      a, [&](Flow& flow) { algorithms::shift_diagonal(flow, amount, part_of(uplo), block_of(a)); });
}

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

  AutomaticJitter amounts(a.precision(), diagonal);
  std::optional<Matrix> backup;
  if (jitter.original_ == nullptr) backup = copy_on_host(uplo, a);
  while (true) {
    try {
      const auto found = attempt_adding(amounts.amount());
      if (found && !amounts.tolerates(*found)) throw as_error(*found);
    } catch (const NotPositiveDefinite& error) {
      backup ? lacpy(uplo, *backup, a) : jitter.original_->load(uplo, a);
      engine_of(a).wait();
      if (amounts.grow()) continue;
      throw amounts.last_error(error);
    }
    if (const auto warning = amounts.warning()) engine_of(a).warn(*warning);
    return amounts.amount();
  }
}

}  // namespace tilesolve
