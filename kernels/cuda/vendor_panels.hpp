#pragma once

#include "kernels/cuda/stream.hpp"
#include "kernels/panels.hpp"

// cuSOLVER, for panels on which it is the faster, or which have more rows than the GPU has threads.

namespace tilesolve::detail::gpu {

void cusolver_getrf(Stream& stream, const LuPanel& panel);
void cusolver_geqrf(Stream& stream, const QrPanel& panel);

}  // namespace tilesolve::detail::gpu
