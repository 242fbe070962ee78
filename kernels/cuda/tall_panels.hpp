#pragma once

#include "kernels/cuda/stream.hpp"
#include "kernels/panels.hpp"

// For panels with more rows than the GPU has threads.

namespace tilesolve::detail::gpu {

void cusolver_getrf(Stream& stream, const LuPanel& panel);
void cusolver_geqrf(Stream& stream, const QrPanel& panel);

}  // namespace tilesolve::detail::gpu
