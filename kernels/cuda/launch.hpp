#pragma once

#include "kernels/cuda/stream.hpp"
#include "kernels/panels.hpp"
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

void scale_rows(Stream& stream, bool conjugates, const View& tau, const View& a);

void plan_swaps(Stream& stream, const Operation& operation, const View& ipiv, const View& plan);
void laswp(Stream& stream, const Call& call);

/// The strips of a panel hold this many columns. Each thread keeps a row of one in its registers.
constexpr int lu_strip_width(std::size_t element_bytes) { return element_bytes > 8 ? 16 : 32; }
constexpr int qr_strip_width(bool complex) { return complex ? 16 : 32; }
inline constexpr int strip_threads = 512;

/// Whether the GPU can run a thread for each of the panel's rows at once, as these two need.
bool has_threads_for(const Stream& stream, const View& panel);
void getrf_strip(Stream& stream, const LuPanel& panel, Strip strip);
void geqrf_strip(Stream& stream, const QrPanel& panel, Strip strip);

/// Turns cuSOLVER's pivots into ours.
void adopt_pivots(Stream& stream, const Index* theirs, const LuPanel& panel);

/// C = alpha A B^H + beta C with the operation's rounding, for single-precision data.
void half_gemm(Stream& stream, const Operation& operation, const View& a, const View& b,
               const View& c);

void balance(Stream& stream, const View& left_maxima, const View& right_maxima,
             const View& exponents);
void to_residues(Stream& stream, const Call& call);
void residue_product(Stream& stream, const Call& call);
void add_non_finite(Stream& stream, const Call& call);

/// TRSM for a few vectors, in one launch.
void trsv(Stream& stream, const Operation& operation, const View& a, const View& b);

void reduce_rows(Stream& stream, const Call& call);
void max_abs(Stream& stream, Part part, const View& a, Report* report);
void scan_diagonal(Stream& stream, const View& a, Report* report);

/// Reports on a factor. `info` is cuSOLVER's, which alone would miss infinite pivots, or null.
void check_pivots(Stream& stream, const View& factor, const int* info, Report* report);

}  // namespace tilesolve::detail::gpu
