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
void geadd(Stream& stream, const Call& call);
void mirror(Stream& stream, const Operation& operation, const View& a);
/// Reflects a triangle about the diagonal that runs from the bottom left to the top right.
void flip(Stream& stream, Part part, const View& a);

/// C = alpha A B^H + beta C in the operation's inexact arithmetic, for single-precision data.
void half_gemm(Stream& stream, const Operation& operation, const View& a, const View& b,
               const View& c);

/// TRSM for a few vectors, in one launch.
void trsv(Stream& stream, const Operation& operation, const View& a, const View& b);

void reduce_rows(Stream& stream, const Call& call);
void max_abs(Stream& stream, Part part, const View& a, Report* report);
void scan_diagonal(Stream& stream, const View& a, Report* report);

/// Reports on a factor. `info` is cuSOLVER's, which alone would miss infinite pivots, or null.
void check_pivots(Stream& stream, const View& factor, const int* info, Report* report);

}  // namespace tilesolve::detail::gpu
