#include "tilesolve/jitter.hpp"

#include <fmt/format.h>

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

std::vector<double> automatic_amounts(Uplo uplo, const Matrix& a) {
  const std::vector<double> diagonal = diagonal_of(uplo, a);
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
                                     const std::function<void()>& attempt) {
  if (!jitter.automatic_) {
    add_to_diagonal(jitter.amount_, uplo, a);
    attempt();
    return jitter.amount_;
  }
  const std::vector<double> amounts = automatic_amounts(uplo, a);
  std::optional<Matrix> backup;
  if (jitter.original_ == nullptr) backup = copy_on_host(uplo, a);
  for (std::size_t tried = 0;; ++tried) {
    try {
      add_to_diagonal(amounts[tried], uplo, a);
      attempt();
      return amounts[tried];
    } catch (const NotPositiveDefinite& error) {
      backup ? lacpy(uplo, *backup, a) : jitter.original_->load(uplo, a);
      engine_of(a).wait();
      if (tried + 1 < amounts.size()) continue;
      if (tried == 0) throw;
      throw NotPositiveDefinite(
          fmt::format("{}, even with a jitter of {:.3g}", error.what(), amounts[tried]),
          error.info());
    }
  }
}

}  // namespace tilesolve
