#include "kernels/cuda/data_flow.cuh"
#include "kernels/cuda/square.cuh"
#include "kernels/cuda/tensor_kernels.hpp"
#include "tiles/core/batch_call.hpp"

// Left-looking Cholesky, as a data flow. Squares are drawn column by column, and each from all the
// matrices in turn. A row of squares is finished from left to right, so one counter follows it.
//
// The critical path runs down the diagonal. So the block that finishes the square to the left of a
// diagonal one goes on to factor that, and another has subtracted all the earlier products for it.

namespace tilesolve::detail::gpu {
namespace {

template <class T, class Number>
__global__ __launch_bounds__(square_threads<T>, squares_at_once<T>(255)) void potrf_kernel(
    const __grid_constant__ Factors factors, int* counters) {
  using Sums = Square<T, Number>;
  __shared__ typename Sums::Shared shared;
  const int squares = factors.squares();
  const int count = static_cast<int>(factors.count);
  draw_tasks(counters, triangle_number(squares) * count, [&](int task) {
    const int matrix = task % count;
    const TrianglePlace place(task / count, squares);
    const int done = place.line;  // the columns whose products it subtracts
    const bool prepares = place.along == 0 && done > 0;
    const int j = prepares ? done + 1 : done;
    const int i = j + place.along;
    if (j == squares) return;
    const Strided<T> whole = factors.matrix<T>(matrix);
    const auto a = [&](int row, int col) { return whole.square(Sums::side, row, col); };
    int* own_counters = counters + 1 + 2 * matrix * squares;
    Progress row_i(own_counters[i]);
    Progress row_j(own_counters[j]);
    Progress preparation(own_counters[squares + i]);

    Sums sums(shared);
    sums.load(a(i, j));
    for (int k = 0; k < done; ++k) {
      row_i.await(k + 1);
      if (i > j) row_j.await(k + 1);
      sums.subtract_product({a(i, k)}, {a(j, k)}, true);
    }
    if (prepares) {
      sums.store(a(i, i), [](int row, int col) { return row >= col; });
      return preparation.reach(1);
    }
    if (i > j) {
      if (i == j + 1 && j > 0) preparation.await(1);
      row_j.await(j + 1);
      sums.solve(a(j, j), true, factors.hold_reciprocals, a(i, j),
                 [](int /*h*/, int /*col*/, T /*entry*/) { return true; });
      row_i.reach(j + 1);
      if (i > j + 1) return;
      sums.pass_on_to(a(i, i));
    }
    sums.factor(a(i, i), factors.hold_reciprocals);
    row_i.reach(i + 1);
  });
}

void launch_potrf(Stream& stream, const Factors& factors, int* counters, Index most_blocks) {
  const Index blocks = std::min(triangle_number(factors.squares()) * factors.count, most_blocks);
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    launch(potrf_kernel<T, Number>, stream, blocks_for(stream, blocks), square_threads<T>, factors,
           counters);
  });
}

}  // namespace

void fused_potrf(Stream& stream, const Factors& factors, int* counters) {
  launch_potrf(stream, factors, counters, std::numeric_limits<Index>::max());
}

void fused_potrf(Stream& stream, Part part, const View& a) {
  const Stack stored = Stack::column_major(a.data, a.ld, 0);
  const Factors factors{a.precision(), part == Part::Lower ? stored : transposed(stored), 1,
                        static_cast<int>(a.rows)};
  const std::size_t bytes = (2 * factors.squares() + 1) * sizeof(int);
  auto* counters = reinterpret_cast<int*>(stream.workspace(Stream::Purpose::packing, bytes));
  check(cudaMemsetAsync(counters, 0, bytes, stream.get()), "clearing potrf's counters");
  // Enough to work a few columns ahead. More would only spin, on cores that other tasks could use.
  launch_potrf(stream, factors, counters, 4 * factors.squares());
}

}  // namespace tilesolve::detail::gpu
