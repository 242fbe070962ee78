#pragma once

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail::gpu {

/// Queues one kernel on the stream, whose GPU must be current.
void run(Stream& stream, const Call& call);

}  // namespace tilesolve::detail::gpu
