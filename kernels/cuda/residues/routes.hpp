#pragma once

#include "kernels/cuda/residues/device.hpp"
#include "kernels/cuda/status.hpp"

// The two routes of device::multiply, which checks their arguments. C is not empty.

namespace tilesolve::detail::residues::device {

using gpu::check;

constexpr Index pieces_of(Index size, Index piece) { return (size + piece - 1) / piece; }

/// Of the current GPU.
int attribute(cudaDeviceAttr which);

std::size_t portable_workspace_bytes(const Format& format, Index rows, Index cols);
void multiply_portable(const Resources& resources, const Product& product);

std::size_t fused_workspace_bytes(const Format& format, Index rows, Index cols);
void multiply_fused(const Resources& resources, const Product& product);

}  // namespace tilesolve::detail::residues::device
