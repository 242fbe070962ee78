#pragma once

#include <cstddef>

#include "kernels/cuda/stream.hpp"
#include "tiles/core/batch_call.hpp"

namespace tilesolve::detail::gpu {

std::size_t batch_workspace_bytes(Stream& stream, const BatchCall& call);

/// The workspace has that many bytes, and is aligned to 256.
void run_batch(Stream& stream, const BatchCall& call, std::byte* workspace);

/// As BatchExecutor::gather_diagonals.
void gather_diagonals(Stream& stream, const BatchCall& call, double* diagonals);

}  // namespace tilesolve::detail::gpu
