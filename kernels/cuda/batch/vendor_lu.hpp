#pragma once

#include "kernels/cuda/batch/steps.hpp"

namespace tilesolve::detail::gpu {

/// Column-major systems for NVIDIA's LU: cuBLAS's on all at once, or if they are few and large,
/// cuSOLVER's on one after another.
struct LuSystems {
  Precision precision;
  Index count;
  int n;
  Index nrhs = 0;
  Stack factors{};
  Stack sides{};
  /// The solve is with the transposes.
  bool is_transposed = false;

  /// From 1.
  int* ipiv = nullptr;
  int* info = nullptr;
  void** factor_list = nullptr;
  void** side_list = nullptr;
  /// factor() needs it, and leaves it free.
  void* spare = nullptr;

  /// Sets the five pointers, given the factors.
  void take_room(Stream& stream, Carver& carver, Index least_spare_bytes);
  /// So many of them, from `first` on.
  [[nodiscard]] LuSystems part(Index first, Index how_many) const;

  /// The GPU must do this for each matrix before the two below.
  template <class T>
  constexpr void point_at(Index matrix) const {
    factor_list[matrix] = static_cast<T*>(factors.data) + matrix * factors.matrix_stride;
    side_list[matrix] = static_cast<T*>(sides.data) + matrix * sides.matrix_stride;
  }

  void factor(Stream& stream) const;
  void solve(Stream& stream) const;
};

}  // namespace tilesolve::detail::gpu
