#pragma once

#include <cstddef>
#include <span>

#include "kernels/carver.hpp"
#include "kernels/cuda/stream.hpp"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/core/batch_call.hpp"

// The launches that batches are made of.

namespace tilesolve::detail::gpu {

/// Whether a matrix fits shared memory, where one launch does all of the call.
bool is_resident(const Stream& stream, const BatchCall& call);
void run_resident(Stream& stream, const BatchCall& call);

#ifdef __CUDACC__
/// The threads along a block's first side, as kernels/batch/ wants them.
struct BlockTeam {
  int rank = threadIdx.x;
  int size = blockDim.x;
  __device__ static void sync() { __syncthreads(); }
};

__device__ inline void note(Failure& failure, Failure found) {
  if (found) atomicMax(&failure.code, found.code);
}
#endif

/// What the steps know of one matrix so far. It begins as zeros.
struct MatrixState {
  Failure failure;
  /// Of the inverse of A scaled to a unit diagonal.
  double scaled_trace;
  /// It may be singular to within rounding.
  bool is_suspect;
};

/// What the steps pass on to each other. The vectors hold n entries for each matrix.
struct Notes {
  MatrixState* states;
  int* has_suspects;
  /// The roots of A's diagonal, as reals.
  void* scales;
  /// Inverse iteration's two iterates.
  void* y;
  void* z;
  /// The inverse's diagonal, as reals, while the factor's inverse still needs that place.
  void* diagonal;
  /// One for each column of each B, which begins as false.
  bool* is_not_finite;
};

/// Checks A, and copies its triangle to `factors`, if they have a stack, with the jitter added.
void load_triangles(Stream& stream, const BatchCall& call, const Factors& factors,
                    const Notes& notes);
/// Notes bad pivots and suspects.
void scan_factors(Stream& stream, const BatchCall& call, const Factors& factors,
                  const Notes& notes);
/// Completes the result with its other triangle, or with NaN, and delivers the findings.
void finish_results(Stream& stream, const BatchCall& call, const Notes& notes);

/// Puts the transposes of the factors' inverses in their upper triangles. `counters` are zeros:
/// one, and one for each square of each diagonal.
void invert_factors(Stream& stream, const Factors& factors, const Notes& notes, int* counters);
/// From those, the inverses: under the diagonal, and in the notes.
void multiply_inverses(Stream& stream, const Factors& factors, const Notes& notes);

/// `counters` are zeros: one, and one for each square's width of each B's columns.
void solve_by_squares(Stream& stream, const BatchCall& call, const Factors& factors,
                      const Notes& notes, int* counters);

/// What vectors need for their substitutions, forwards and backwards in turn. It begins as zeros.
struct Sweeps {
  /// How many a vector takes.
  int each;
  /// Whether the first goes backwards.
  bool starts_back;
  /// n for each of those, in double precision.
  void* unknowns;
  int* drawn;
};
/// The same with a sweep or two for each column, which is faster for a few.
void solve_by_vectors(Stream& stream, const BatchCall& call, const Factors& factors,
                      const Notes& notes, const Sweeps& sweeps);
/// Two steps of inverse iteration, and so four sweeps. It leaves the iterates in the notes.
void iterate_on_suspects(Stream& stream, const Factors& factors, const Notes& notes,
                         const Sweeps& sweeps);

/// LU by our kernel, with A in shared or in global memory, or by NVIDIA's libraries.
enum class LuRoute { in_shared, in_global, vendor };
LuRoute lu_route(const Stream& stream, const BatchCall& call);
/// Each does all of the call. `factors` is column-major, and begins as A.
void lu_in_shared(Stream& stream, const BatchCall& call);
void lu_in_global(Stream& stream, const BatchCall& call, const Stack& factors);

/// By the call's route.
std::size_t general_workspace_bytes(Stream& stream, const BatchCall& call);
void run_general(Stream& stream, const BatchCall& call, std::byte* workspace);

}  // namespace tilesolve::detail::gpu
