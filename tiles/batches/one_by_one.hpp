#pragma once

#include <cstddef>
#include <span>

#include "tiles/batches/posed.hpp"

// A batch by the solvers' flows, a matrix at a time. That is for large matrices, and for contexts
// with a budget or forced residues.

namespace tilesolve::detail {

std::size_t one_by_one_workspace_bytes(const Posed& posed);
void run_one_by_one(const Posed& posed, std::span<std::byte> workspace, BatchOutcome& outcome);

}  // namespace tilesolve::detail
