#include "kernels/cuda/residues/routes.hpp"

#include <cstdint>
#include <string>

namespace tilesolve::detail::residues::device {

int attribute(cudaDeviceAttr which) {
  int current = 0;
  int value = 0;
  check(cudaGetDevice(&current), "finding the current device");
  check(cudaDeviceGetAttribute(&value, which, current), "reading an attribute");
  return value;
}

Route fastest_route() {
  const bool is_hopper = attribute(cudaDevAttrComputeCapabilityMajor) == 9 &&
                         attribute(cudaDevAttrComputeCapabilityMinor) == 0;
  return is_hopper ? Route::Fused : Route::Portable;
}

std::size_t workspace_bytes(Route route, const Format& format, Index rows, Index cols) {
  validate(format);
  if (rows <= 0 || cols <= 0) return 0;
  return route == Route::Fused ? fused_workspace_bytes(format, rows, cols)
                               : portable_workspace_bytes(format, rows, cols);
}

void multiply(Route route, const Resources& resources, const Product& product) {
  validate(product);
  if (route == Route::Fused && fastest_route() != Route::Fused) {
    throw InvalidArgument("the fused product by residues needs compute capability 9.0");
  }
  const std::size_t needed = workspace_bytes(route, product.format, product.a.rows, product.b.rows);
  if (needed == 0) return;
  if (resources.workspace_bytes < needed ||
      reinterpret_cast<std::uintptr_t>(resources.workspace) % 256 != 0) {
    throw InvalidArgument("this product by residues needs a workspace of " +
                          std::to_string(needed) + " bytes, aligned to 256");
  }
  if (route == Route::Fused) {
    multiply_fused(resources, product);
  } else {
    multiply_portable(resources, product);
  }
}

}  // namespace tilesolve::detail::residues::device
