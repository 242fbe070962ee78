#pragma once

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail::gpu {

/// Queues one call on the stream: the one way to a GPU's kernels, with a task graph or without.
/// Temporaries go in `workspace`, or if that is empty, in the stream's own.
void run(Stream& stream, const Call& call, std::span<std::byte> workspace = {});

}  // namespace tilesolve::detail::gpu
