#include "tiles/batches/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tiles/runtime/engine.hpp"
#include "tiles/solvers/pivots.hpp"

namespace tilesolve::detail {
namespace {

std::pair<Index, Index> pair_of(const BatchCall& call, Failure failure) {
  return std::minmax({call.given_row(failure.row()), call.given_row(failure.col())});
}

void raise(const BatchCall& call, Failure failure) {
  const Index row = call.given_row(failure.row());
  switch (failure.flaw()) {
    case Flaw::not_finite:
      throw InvalidArgument("the matrix holds a NaN or an infinity");
    case Flaw::asymmetry: {
      const auto [i, j] = pair_of(call, failure);
      throw InvalidArgument(
          fmt::format("the matrix is not {0}: entries ({1}, {2}) and ({2}, {1}) differ",
                      is_complex(call.precision) ? "Hermitian" : "symmetric", i + 1, j + 1));
    }
    case Flaw::pivot:
      if (call.is_general()) throw bad_pivot(row + 1, failure.col() == 1);
      return raise_if_bad(row, BadRow::Pivot);
    default:
      if (!call.solves()) return raise_if_bad(row, BadRow::InverseDiagonal);
      throw Singular(
          "the solution overflows in this precision, or a step towards it does; scale "
          "b down, or the matrix up",
          call.n + 1);
  }
}

// What a call on that one matrix would throw.
std::exception_ptr error_for(const BatchCall& call, Failure failure) {
  try {
    raise(call, failure);
  } catch (const Error&) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

void record_failure(BatchOutcome& outcome, const BatchCall& call, Index matrix, Failure failure) {
  outcome.info[matrix] = call.info_of(failure);
  if (outcome.first_failure) return;
  const auto [row, column] = pair_of(call, failure);
  outcome.first_failure = {matrix, row, column, error_for(call, failure)};
}

void record_error(BatchOutcome& outcome, Index matrix, Index info,
                  const std::exception_ptr& error) {
  outcome.info[matrix] = static_cast<std::int32_t>(info);
  if (!outcome.first_failure) outcome.first_failure = {matrix, 0, 0, error};
}

}  // namespace tilesolve::detail
