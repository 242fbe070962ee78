#include "kernels/batch/checks.hpp"
#include "kernels/batch/dependence.hpp"
#include "kernels/cuda/batch/batch.hpp"
#include "kernels/cuda/batch/patch.cuh"
#include "kernels/cuda/batch/steps.hpp"

// The steps before and after a factorization by squares, which only pass over the entries.

namespace tilesolve::detail::gpu {
namespace {

template <class T>
__device__ T* vector_of(void* vectors, const BatchCall& call, Index matrix) {
  return static_cast<T*>(vectors) + matrix * call.n;
}

// Returns the diagonal entry as the factorization wants it.
template <class T>
__device__ RealOf<T> load_diagonal(const BatchCall& call, const Factors& factors,
                                   const Notes& notes, Index matrix, int row, RealOf<T> entry) {
  if (call.is_factored()) return factors.hold_reciprocals ? 1 / entry : entry;
  entry = static_cast<RealOf<T>>(entry + call.jitter_of(matrix));
  if (notes.scales != nullptr)
    vector_of<RealOf<T>>(notes.scales, call, matrix)[row] = batch::scale_of(entry);
  return entry;
}

template <class T>
__global__ __launch_bounds__(patch_threads) void load_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Factors factors,
    const __grid_constant__ Notes notes) {
  __shared__ Patch<T> below;
  __shared__ Patch<T> above;
  __shared__ RealOf<T> scales[2][patch_side];
  const Place place(call.n);
  const Strided<T> a = matrix_of<T>(call.a, place.matrix, call.n, call.n);
  const Strided<T> source = a.square(patch_side, place.i, place.j);
  const int top = place.i * patch_side;
  const int left = place.j * patch_side;

  if (call.checks_symmetry()) {
    const int along = threadIdx.x % patch_side;
    const int row = (threadIdx.x < patch_side ? top : left) + along;
    const T entry = threadIdx.x < 2 * patch_side && row < call.n ? a(row, row) : T{};
    read_patch(a.square(patch_side, place.j, place.i), above);
    if (threadIdx.x < 2 * patch_side)
      scales[threadIdx.x / patch_side][along] = batch::scale_of(entry);
  }
  read_patch(source, below);
  __syncthreads();

  const bool copies = factors.stack.data != nullptr;
  const Strided<T> target =
      copies ? factors.matrix<T>(place.matrix).square(patch_side, place.i, place.j) : source;
  Failure failure;
  for_own_entries(target, [&](int /*turn*/, int i, int j) {
    if (top + i < left + j) return;
    T entry = below[i][j];
    if (call.checks_symmetry()) {
      const Flaw flaw = batch::flaw_of_pair(entry, above[j][i], scales[0][i] * scales[1][j],
                                            static_cast<RealOf<T>>(call.tolerance));
      if (flaw != Flaw::none) failure.merge(Failure::of(flaw, top + i, left + j));
    }
    if (top + i == left + j)
      entry = load_diagonal<T>(call, factors, notes, place.matrix, top + i, real_part(entry));
    if (copies) target(i, j) = entry;
  });
  note(notes.states[place.matrix].failure, failure);
}

template <class T>
__global__ void scan_kernel(const __grid_constant__ BatchCall call,
                            const __grid_constant__ Factors factors,
                            const __grid_constant__ Notes notes) {
  const Index matrix = blockIdx.x;
  const Strided<T> l = factors.matrix<T>(matrix);
  MatrixState& state = notes.states[matrix];
  Failure failure;
  bool has_small_pivot = false;
  for (int i = threadIdx.x; i < call.n; i += blockDim.x) {
    const RealOf<T> root = real_part(l(i, i));
    if (!batch::is_good_root(root)) failure.merge(Failure::of(Flaw::pivot, i));
    if (call.judges() && !call.inverts_factor()) {
      has_small_pivot |=
          batch::is_small_root(call, root, vector_of<RealOf<T>>(notes.scales, call, matrix)[i]);
    }
  }
  note(state.failure, failure);
  has_small_pivot = __syncthreads_or(has_small_pivot);
  if (threadIdx.x > 0 || !call.judges() || state.failure) return;
  state.is_suspect = has_small_pivot || !(state.scaled_trace < call.singular_eigenvalue);
  if (state.is_suspect) *notes.has_suspects = 1;
}

template <class T>
__device__ void deliver(const BatchCall& call, const Notes& notes, Index matrix) {
  const MatrixState& state = notes.states[matrix];
  Finding finding{state.failure};
  if (state.is_suspect && !state.failure) {
    finding = batch::verdict_on_definite(call, vector_of<RealOf<T>>(notes.scales, call, matrix),
                                         vector_of<T>(notes.y, call, matrix),
                                         vector_of<T>(notes.z, call, matrix));
  }
  call.deliver(matrix, finding);
}

template <class T>
__global__ __launch_bounds__(patch_threads) void finish_triangles_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Notes notes) {
  __shared__ Patch<T> patch;
  const Place place(call.n);
  const Strided<T> result = matrix_of<T>(call.result, place.matrix, call.n, call.n);
  const Strided<T> lower = result.square(patch_side, place.i, place.j);
  const Strided<T> upper = result.transposed().square(patch_side, place.i, place.j);
  const auto set = [&](const Strided<T>& target, auto value) {
    for_own_entries(target, [&](int /*turn*/, int i, int j) {
      if (place.i > place.j || i > j) target(i, j) = value(i, j);
    });
  };
  const bool has_diagonal = place.i == place.j && threadIdx.x < lower.rows;
  const int own = threadIdx.x;

  if (notes.states[place.matrix].failure) {
    for (const Strided<T>& target : {lower, upper})
      set(target, [](int, int) { return not_a_number<T>(); });
    if (has_diagonal) lower(own, own) = not_a_number<T>();
  } else if (call.inverts()) {
    read_patch(lower, patch);
    __syncthreads();
    set(upper, [&](int i, int j) { return conjugate(patch[i][j]); });
    if (has_diagonal) {
      lower(own, own) =
          vector_of<RealOf<T>>(notes.diagonal, call, place.matrix)[place.i * patch_side + own];
    }
  } else {
    if (call.is_reversed()) {
      read_patch(upper, patch);
      __syncthreads();
      set(lower, [&](int i, int j) { return patch[i][j]; });
    }
    set(upper, [](int, int) { return T{}; });
  }
  if (place.i == 0 && threadIdx.x == 0) deliver<T>(call, notes, place.matrix);
}

// For the routines whose result is no triangle. Blocks along y share a matrix.
template <class T>
__global__ void finish_columns_kernel(const __grid_constant__ BatchCall call,
                                      const __grid_constant__ Notes notes) {
  const Index matrix = blockIdx.x;
  if (call.solves() && notes.states[matrix].failure) {
    const Strided<T> x = matrix_of<T>(call.result, matrix, call.n, call.nrhs);
    for (Index k = blockIdx.y * blockDim.x + threadIdx.x; k < call.n * call.nrhs;
         k += gridDim.y * blockDim.x)
      x(k % call.n, k / call.n) = not_a_number<T>();
  }
  if (blockIdx.y == 0 && threadIdx.x == 0) deliver<T>(call, notes, matrix);
}

template <class T>
__global__ void gather_kernel(const __grid_constant__ BatchCall call, double* diagonals) {
  for (Index k = Index{blockIdx.x} * blockDim.x + threadIdx.x; k < call.count * call.n;
       k += Index{gridDim.x} * blockDim.x)
    diagonals[k] =
        real_part(matrix_of<T>(call.a, k / call.n, call.n, call.n)(k % call.n, k % call.n));
}

}  // namespace

void gather_diagonals(Stream& stream, const BatchCall& call, double* diagonals) {
  with_number_type(call.precision, [&]<class T>() {
    launch(gather_kernel<T>, stream, blocks_for(stream, call.count * call.n / patch_threads),
           patch_threads, call, diagonals);
  });
}

void load_triangles(Stream& stream, const BatchCall& call, const Factors& factors,
                    const Notes& notes) {
  with_number_type(call.precision, [&]<class T>() {
    launch(load_kernel<T>, stream, blocks_for_triangles(call), patch_threads, call, factors, notes);
  });
}

void scan_factors(Stream& stream, const BatchCall& call, const Factors& factors,
                  const Notes& notes) {
  const unsigned threads = std::min<Index>(patches_along(call.n), 32) * 32;
  with_number_type(call.precision, [&]<class T>() {
    launch(scan_kernel<T>, stream, call.count, threads, call, factors, notes);
  });
}

void finish_results(Stream& stream, const BatchCall& call, const Notes& notes) {
  with_number_type(call.precision, [&]<class T>() {
    if (call.solves() || call.routine == BatchRoutine::Check) {
      const dim3 blocks(call.count, std::max<Index>(1, stream.multiprocessors() / call.count));
      launch(finish_columns_kernel<T>, stream, blocks, patch_threads, call, notes);
    } else {
      launch(finish_triangles_kernel<T>, stream, blocks_for_triangles(call), patch_threads, call,
             notes);
    }
  });
}

}  // namespace tilesolve::detail::gpu
