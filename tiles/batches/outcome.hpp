#pragma once

#include <exception>

#include "tiles/core/batch_call.hpp"
#include "tilesolve/batch.hpp"

// Puts what the kernels have found into words.

namespace tilesolve::detail {

/// Matrices must come in order.
void record_failure(BatchOutcome& outcome, const BatchCall& call, Index matrix, Failure failure);
void record_error(BatchOutcome& outcome, Index matrix, Index info, const std::exception_ptr& error);

}  // namespace tilesolve::detail
