#pragma once

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail::gpu {

/// Copies `part` of a view in stream order, between any two spaces. The device must reach both, or
/// be a peer of the other, and a triangle between GPUs needs a stream of the receiver's.
void copy(Stream& stream, Part part, const View& from, const View& to);

}  // namespace tilesolve::detail::gpu
