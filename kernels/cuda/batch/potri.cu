#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/data_flow.cuh"
#include "kernels/cuda/square.cuh"

// The inverse from the factor, square by square. The factor's inverse is the X of X L = I. To
// substitute backwards, a square is taken with its columns reversed.

namespace tilesolve::detail::gpu {
namespace {

// Given the squared lengths of this thread's shares of two rows of the scaled X. The order of the
// trace's terms varies, which only a comparison with a threshold sees.
template <class Sums>
__device__ void note_inverse(const double (&squares)[2], int top, MatrixState& state) {
  for (const int h : {0, 1}) {
    if (!isfinite(squares[h]))
      note(state.failure, Failure::of(Flaw::overflow, top + Sums::row_of(h)));
  }
  double sum = squares[0] + squares[1];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (lane() == 0) atomicAdd(&state.scaled_trace, sum);
}

// The transpose of the matrix holds X below its diagonal, and L^T above it. Squares are drawn by
// their distance from the diagonal, since each row of X goes from there to the left.
template <class T, class Number>
__global__ __launch_bounds__(square_threads<T>, squares_at_once<T>(168)) void trtri_kernel(
    const __grid_constant__ Factors factors, const __grid_constant__ Notes notes, int* counters) {
  using Sums = Square<T, Number>;
  __shared__ typename Sums::Shared shared;
  __shared__ double scales[Sums::side];
  const int squares = factors.squares();
  const int count = static_cast<int>(factors.count);
  draw_tasks(counters, triangle_number(squares) * count, [&](int task) {
    const int matrix = task % count;
    const TrianglePlace place(task / count, squares);
    const int j = place.along;
    const int i = j + place.line;
    const auto t = [&](int row, int col) {
      return factors.matrix<T>(matrix).transposed().square(Sums::side, row, col);
    };
    const Strided<T> x = t(i, j).with_cols_reversed();
    Progress row_i(counters[1 + matrix * squares + i]);

    if (threadIdx.x < x.cols) {
      const auto* all = static_cast<const RealOf<T>*>(notes.scales);
      const Index col = Index{matrix} * factors.n + j * Sums::side + x.cols - 1 - threadIdx.x;
      scales[threadIdx.x] = all != nullptr ? all[col] : 0;
    }

    Sums sums(shared);
    if (i == j)
      sums.for_each([&](int row, int col, Number& value) { value = row + col == x.cols - 1; });
    for (int k = i; k > j; --k) {
      row_i.await(i - k + 1);
      sums.subtract_product({t(i, k), k == i ? Part::Lower : Part::Full},
                            {t(j, k).with_rows_reversed()}, false);
    }
    double squared_lengths[2]{};
    sums.solve(t(j, j).backwards(), false, true, x, [&](int h, int col, T entry) {
      squared_lengths[h] += squared_magnitude(widen(entry) * scales[col]);
      return i > j || Sums::row_of(h) + col >= x.cols;
    });
    row_i.reach(i - j + 1);
    note_inverse<Sums>(squared_lengths, i * Sums::side, notes.states[matrix]);
  });
}

// With W = X^T in the upper triangle, the inverse is the conjugate of W W^H. No square waits for
// another, so a matrix's squares are together, and share the cache.
template <class T, class Number>
__global__ __launch_bounds__(square_threads<T>, squares_at_once<T>(168)) void lauum_kernel(
    const __grid_constant__ Factors factors, const __grid_constant__ Notes notes) {
  using Sums = Square<T, Number>;
  __shared__ typename Sums::Shared shared;
  const int squares = factors.squares();
  const auto tasks = static_cast<unsigned>(triangle_number(squares));
  const Index matrix = blockIdx.x / tasks;
  const TrianglePlace place(tasks - 1 - blockIdx.x % tasks, squares);
  const int i = squares - 1 - place.line;
  const int j = place.along;
  const auto a = [&](int row, int col) {
    return factors.matrix<T>(matrix).square(Sums::side, row, col);
  };
  const auto w = [&](int row, int col) {
    return Operand<T>{a(row, col), row == col ? Part::Upper : Part::Full};
  };

  Sums sums(shared);
  for (int k = squares - 1; k >= i; --k) sums.subtract_product(w(i, k), w(j, k), true);
  sums.for_each([](int /*row*/, int /*col*/, Number& value) { value = conjugate(-value); });
  sums.store(a(i, j), [&](int row, int col) { return i > j || row > col; });
  if (i > j) return;
  __shared__ RealOf<T> diagonal[Sums::side];
  sums.for_each([&](int row, int col, Number value) {
    if (row == col) diagonal[row] = static_cast<RealOf<T>>(real_part(value));
  });
  __syncthreads();
  const int row = i * Sums::side + threadIdx.x;
  if (threadIdx.x >= a(i, i).rows) return;
  static_cast<RealOf<T>*>(notes.diagonal)[matrix * factors.n + row] = diagonal[threadIdx.x];
  if (!isfinite(diagonal[threadIdx.x]))
    note(notes.states[matrix].failure, Failure::of(Flaw::overflow, row));
}

}  // namespace

void invert_factors(Stream& stream, const Factors& factors, const Notes& notes, int* counters) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    launch(trtri_kernel<T, Number>, stream,
           blocks_for(stream, triangle_number(factors.squares()) * factors.count),
           square_threads<T>, factors, notes, counters);
  });
}

void multiply_inverses(Stream& stream, const Factors& factors, const Notes& notes) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    launch(lauum_kernel<T, Number>, stream, triangle_number(factors.squares()) * factors.count,
           square_threads<T>, factors, notes);
  });
}

}  // namespace tilesolve::detail::gpu
