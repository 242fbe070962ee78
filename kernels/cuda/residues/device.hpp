#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/residues/operands.hpp"

// Products by residues on the current GPU, with the same meaning and bits as residues/host.hpp.
// Every pointer is to GPU memory. Nothing here allocates or waits.

namespace tilesolve::detail::residues::device {

void convert(cudaStream_t stream, const Format& format, const Factor& factor,
             const Records& records, const InnerScaling& scaling = {});

enum class Route {
  Portable,  ///< cuBLASLt, on any GPU
  Fused,     ///< our own kernel, for compute capability 9.0
};

Route fastest_route();

/// Enough for any product with up to so many rows and columns, at any depth. It stops growing at a
/// few thousand of each.
std::size_t workspace_bytes(Route route, const Format& format, Index rows, Index cols);

/// Where a product runs. Products on one stream may share a workspace, whose content is of no
/// account between them.
struct Resources {
  cudaStream_t stream = nullptr;
  cublasLtHandle_t blas = nullptr;  ///< for the portable route only
  std::byte* workspace = nullptr;   ///< aligned to 256 bytes
  std::size_t workspace_bytes = 0;
};

void multiply(Route route, const Resources& resources, const Product& product);

}  // namespace tilesolve::detail::residues::device
