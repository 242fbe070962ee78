#pragma once

#include "kernels/cuda/stream.hpp"
#include "tiles/core/call.hpp"

// Our own kernels.

namespace tilesolve::detail::gpu {

/// Throws DeviceError unless this build has code that the current GPU can run.
void require_kernel_image();

enum class Outside { Keep, Zero };

/// Sets `part` of B to A or, if A's op says so, to its plain transpose. Both are on this GPU.
void lacpy(Stream& stream, Part part, Outside outside, const View& a, const View& b);

void generate(Stream& stream, const Operation& operation, const View& a);

void abs_row_sums(Stream& stream, Part part, const View& a, double* sums);
void max_abs(Stream& stream, Part part, const View& a, Report* report);
void scan_diagonal(Stream& stream, const View& a, Report* report);

/// Reports on a factor. `info` is cuSOLVER's, which alone would miss infinite pivots, or null.
void check_pivots(Stream& stream, const View& factor, const int* info, Report* report);

}  // namespace tilesolve::detail::gpu
