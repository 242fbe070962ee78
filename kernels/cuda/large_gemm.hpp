#pragma once

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail::gpu {

/// Runs a large real double-precision GEMM with one of cuBLASLt's large tiles, and returns whether
/// it could. cuBLAS would mostly choose smaller tiles, which move more data for each flop: as fast
/// in a burst, but a tenth slower on a card that sits at its power limit.
bool run_large_gemm(Stream& stream, const Operation& operation, const View& a, const View& b,
                    const View& c);

}  // namespace tilesolve::detail::gpu
