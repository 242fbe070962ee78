#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/data_flow.cuh"
#include "kernels/cuda/square.cuh"

// What follows a factorization, square by square. Unknowns are rows here: a solve is
// X^T conj(L) L^T = B^T, and a factor's inverse is the X of X L = I. To substitute backwards,
// a square is taken with its columns reversed.

namespace tilesolve::detail::gpu {
namespace {

template <class T>
__device__ Strided<T> backwards(const Strided<T>& square) {
  return square.with_rows_reversed().with_cols_reversed();
}

// Adds this square's share to the trace of S X^H X S, if there are scales. The order of the terms
// varies, which only a comparison with a threshold sees.
template <class T, class Number>
__device__ void note_inverse(Square<T, Number>& x, const Strided<T>& shape, int top,
                             const RealOf<T>* last_scale, MatrixState& state) {
  double sum = 0;
  Failure failure;
  x.for_each(shape, [&](int row, int col, Number value) {
    if (!is_finite(converted<T>(value))) failure.merge(Failure::of(Flaw::overflow, top + row));
    if (last_scale != nullptr)
      sum += squared_magnitude(value * static_cast<RealOf<Number>>(last_scale[-col]));
  });
  note(state.failure, failure);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (lane() == 0) atomicAdd(&state.scaled_trace, sum);
}

// The transpose of the matrix holds X below its diagonal, and L^T above it. Squares are drawn by
// their distance from the diagonal, since each row of X goes from there to the left.
template <class T, class Number>
__global__ __launch_bounds__(Square<T, Number>::threads, 384 / Square<T, Number>::threads) void trtri_kernel(
    const __grid_constant__ Factors factors, const __grid_constant__ Notes notes,
    int* counters) {
  using Sums = Square<T, Number>;
  __shared__ typename Sums::Shared shared;
  const int squares = factors.squares();
  const int count = static_cast<int>(factors.count);
  draw_tasks(counters, triangle_number(squares) * count, [&](int task) {
    const int matrix = task % count;
    const TrianglePlace place(task / count, squares);
    const int j = place.along;
    const int i = j + place.line;
    const auto t = [&](int row, int col) {
      return matrix_of<T>(transposed(factors.stack), matrix, factors.n, factors.n)
          .square(Sums::side, row, col);
    };
    const Strided<T> x = t(i, j).with_cols_reversed();
    Progress row_i(counters[1 + matrix * squares + i]);

    Sums sums(shared);
    if (i == j) sums.for_each(x, [&](int row, int col, Number& value) { value = row + col == x.cols - 1; });
    for (int k = i; k > j; --k) {
      row_i.await(i - k + 1);
      sums.subtract_product({t(i, k), k == i ? Part::Lower : Part::Full},
                            {t(j, k).with_rows_reversed()}, false);
    }
    sums.solve(backwards(t(j, j)), false, true, x.rows);
    sums.store(x, [&](int row, int col) { return i > j || row + col >= x.cols; });
    row_i.reach(i - j + 1);
    const auto* scales = static_cast<const RealOf<T>*>(notes.scales);
    if (scales != nullptr) scales += Index{matrix} * factors.n + j * Sums::side + x.cols - 1;
    note_inverse(sums, x, i * Sums::side, scales, notes.states[matrix]);
  });
}

// With W = X^T in the upper triangle, the inverse is the conjugate of W W^H. No square waits for
// another, so a matrix's squares are together, and share the cache.
template <class T, class Number>
__global__ __launch_bounds__(Square<T, Number>::threads, 384 / Square<T, Number>::threads) void lauum_kernel(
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
    return matrix_of<T>(factors.stack, matrix, factors.n, factors.n).square(Sums::side, row, col);
  };
  const auto w = [&](int row, int col) {
    return Operand<T>{a(row, col), row == col ? Part::Upper : Part::Full};
  };

  Sums sums(shared);
  for (int k = squares - 1; k >= i; --k) sums.subtract_product(w(i, k), w(j, k), true);
  sums.for_each(a(i, j), [&](int row, int col, Number& value) {
    value = Number{} - conjugated(value);
    if (i != j || row != col) return;
    const auto entry = static_cast<RealOf<T>>(real_part(value));
    static_cast<RealOf<T>*>(notes.diagonal)[matrix * factors.n + i * Sums::side + row] = entry;
    if (!isfinite(entry)) note(notes.states[matrix].failure, Failure::of(Flaw::overflow, i * Sums::side + row));
  });
  sums.store(a(i, j), [&](int row, int col) { return i > j || row > col; });
}

// A square's width of right-hand sides goes forwards through the columns of L, and then back.
template <class T, class Number>
class Substitution {
  using Sums = Square<T, Number>;

 public:
  __device__ Substitution(const Factors& factors, const Systems& systems, const Notes& notes,
                          Index matrix, int group)
      : factors_(factors), systems_(systems), notes_(notes), matrix_(matrix), group_(group) {}

  __device__ void run(typename Sums::Shared& shared, int step, Progress progress) const {
    const int squares = factors_.squares();
    const bool is_forward = step < squares;
    const int j = is_forward ? step : 2 * squares - 1 - step;
    const auto l = [&](int row, int col) {
      return matrix_of<T>(factors_.stack, matrix_, factors_.n, factors_.n)
          .transposed_if(!is_forward)
          .square(Sums::side, row, col);
    };
    const bool conjugates = is_forward == systems_.is_conjugated;
    const Strided<T> own = side_of(systems_.x, j);
    const Strided<T> x = is_forward ? own : own.with_cols_reversed();

    Sums sums(shared);
    if (!is_forward) progress.await(squares);
    sums.load({is_forward ? side_of(systems_.b, j) : x});
    if (is_forward) begin(sums, x, j);
    for (int earlier = is_forward ? 0 : squares; earlier < step; ++earlier) {
      const int k = is_forward ? earlier : 2 * squares - 1 - earlier;
      progress.await(earlier + 1);
      sums.subtract_product({side_of(systems_.x, k)},
                            {is_forward ? l(j, k) : l(j, k).with_rows_reversed()}, conjugates);
    }
    sums.solve(is_forward ? l(j, j) : backwards(l(j, j)), conjugates, factors_.hold_reciprocals,
               x.rows);
    sums.store(x);
    progress.reach(step + 1);
    if (!is_forward) note_overflow(sums, x);
  }

 private:
  __device__ Strided<T> side_of(const Stack& stack, int j) const {
    return matrix_of<T>(transposed(stack), matrix_, systems_.nrhs, factors_.n)
        .square(Sums::side, group_, j);
  }

  __device__ bool& is_not_finite(int row) const {
    return systems_.is_not_finite[matrix_ * systems_.nrhs + Index{group_} * Sums::side + row];
  }

  __device__ void begin(Sums& sums, const Strided<T>& shape, int j) const {
    if (systems_.is_not_finite != nullptr) {
      sums.for_each(shape, [&](int row, int /*col*/, Number value) {
        if (!is_finite(value)) is_not_finite(row) = true;
      });
    } else if (systems_.b.data != systems_.x.data) {
      const auto* scales =
          static_cast<const RealOf<T>*>(notes_.scales) + matrix_ * factors_.n + j * Sums::side;
      sums.for_each(shape, [&](int /*row*/, int col, Number& value) {
        const RealOf<Number> scale = scales[col];
        value = value * scale * scale;
      });
    }
  }

  __device__ void note_overflow(Sums& sums, const Strided<T>& shape) const {
    if (systems_.is_not_finite == nullptr) return;
    bool overflows = false;
    sums.for_each(shape, [&](int row, int /*col*/, Number value) {
      overflows |= !is_finite(converted<T>(value)) && !is_not_finite(row);
    });
    if (overflows) note(notes_.states[matrix_].failure, Failure::of(Flaw::overflow));
  }

  const Factors& factors_;
  const Systems& systems_;
  const Notes& notes_;
  Index matrix_;
  int group_;
};

template <class T, class Number>
__global__ __launch_bounds__(Square<T, Number>::threads, 384 / Square<T, Number>::threads) void potrs_kernel(
    const __grid_constant__ Factors factors, const __grid_constant__ Systems systems,
    const __grid_constant__ Notes notes, int groups) {
  __shared__ typename Square<T, Number>::Shared shared;
  if (systems.is_for_suspects && *notes.has_suspects == 0) return;
  const int chains = static_cast<int>(factors.count) * groups;
  draw_tasks(systems.counters, Index{2} * factors.squares() * chains, [&](int task) {
    const int chain = task % chains;
    if (systems.is_for_suspects && !notes.states[chain / groups].is_suspect) return;
    Substitution<T, Number>(factors, systems, notes, chain / groups, chain % groups)
        .run(shared, task / chains, Progress(systems.counters[1 + chain]));
  });
}

}  // namespace

void invert_factors(Stream& stream, const Factors& factors, const Notes& notes,
                    int* counters) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    launch(trtri_kernel<T, Number>, stream,
           blocks_for(stream, triangle_number(factors.squares()) * factors.count),
           Square<T, Number>::threads, factors, notes, counters);
  });
}

void multiply_inverses(Stream& stream, const Factors& factors, const Notes& notes) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    launch(lauum_kernel<T, Number>, stream, triangle_number(factors.squares()) * factors.count,
           Square<T, Number>::threads, factors, notes);
  });
}

void solve_systems(Stream& stream, const Factors& factors, const Systems& systems,
                   const Notes& notes) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    const auto groups = static_cast<int>((systems.nrhs - 1) / Square<T, Number>::side + 1);
    launch(potrs_kernel<T, Number>, stream,
           blocks_for(stream, 2 * factors.squares() * factors.count * groups),
           Square<T, Number>::threads, factors, systems, notes, groups);
  });
}

}  // namespace tilesolve::detail::gpu
