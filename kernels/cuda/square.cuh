#pragma once

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/tensor_kernels.hpp"

// One square of a matrix, in the registers of a thread block: 16 rows to a warp. The kernels that
// work square by square are made of its three steps: subtract_product, solve and factor. A warp has
// its scheduler to itself on the critical path, so a step's time is its count of instructions.

namespace tilesolve::detail::gpu {

/// Calls `function.operator()<T, Number>()` with the types in which entries are stored and are
/// computed with. Single precision is widened where the tensor cores make that the faster.
template <class Function>
void with_square_types(const Stream& stream, Precision precision, Function&& function) {
  with_number_type(precision, [&]<class T>() {
    if (stream.has_fp64_tensor_cores() && !stream.keeps_to_portable()) {
      function.template operator()<T, Wide<T>>();
    } else {
      function.template operator()<T, T>();
    }
  });
}

template <class T>
inline constexpr int square_threads = 32 * square_side(!is_real<T>) / 16;

/// For launch bounds: the blocks that fit a multiprocessor if each thread has so many registers.
template <class T>
constexpr int squares_at_once(int registers) {
  return 65536 / registers / square_threads<T>;
}

/// A square in memory, of which only `part` counts.
template <class T>
struct Operand {
  Strided<T> entries;
  Part part = Part::Full;
};

template <class T, class Number>
class Square {
  using R = RealOf<Number>;

 public:
  static constexpr int side = square_side(!is_real<T>);
  static constexpr int blocks_a_side = side / 8;

  struct alignas(16) Shared {
    /// The right factor of a product: the transpose of a square S. Block [k][n] is made of S's rows
    /// 8 n and on, and its columns 8 k and on.
    Packed<Number> factor[blocks_a_side][blocks_a_side];
    /// Eight columns, on their way to threads that take a row each.
    Packed<Number> strip[blocks_a_side];
    /// The reciprocals of a triangle's diagonal.
    alignas(16) R scales[side];
  };

  __device__ static int row_of(int h) { return top() + 8 * h + quad(); }

  /// It begins as zeros. The last Square's threads must have left `shared`.
  __device__ explicit Square(Shared& shared) : shared_(shared) {}

  __device__ void load(const Strided<T>& source) {
    read({source}, 0, negated_);
    for_each_in(negated_, 0, [](int /*row*/, int /*col*/, Number& value) { value = -value; });
  }

  /// Calls `visit(row, col, value)` for each of this thread's entries. It may change the value.
  template <class Visitor>
  __device__ void for_each(Visitor visit) {
    for_each_in(negated_, 0, [&](int row, int col, Number& negated) {
      Number value = -negated;
      visit(row, col, value);
      negated = -value;
    });
  }

  /// Stores the entries for which `is_kept(row, col)`.
  template <class Filter>
  __device__ void store(const Strided<T>& target, Filter is_kept) const {
    Cursor<T> results(target, top(), 0);
#pragma unroll
    for (int block = 0; block < blocks_a_side; ++block) {
      results.next([&](int h, int e, T& entry) {
        if (is_kept(row_of(h), col_of(block, e))) entry = converted<T>(-negated_[block].at[h][e]);
      });
    }
  }

  /// Subtracts left right^T, or left right^H. It goes by halves, which take turns in shared memory,
  /// so that one can be written while slower warps still read the other.
  __device__ void subtract_product(const Operand<T>& left, const Operand<T>& right,
                                   bool conjugates) {
    constexpr int depth = blocks_a_side / 2;
    const int end = left.entries.cols > 8 * depth ? blocks_a_side : depth;
#pragma unroll 1
    for (int first = 0; first < end; first += depth) {
      Block ours[depth];
      Block theirs[depth];
      read(right, first, theirs);
      read(left, first, ours);
      pack(theirs, first, conjugates);
      __syncthreads();
      if (top() >= left.entries.rows) continue;
#pragma unroll
      for (int k = 0; k < depth; ++k) multiply_add(negated_, ours[k], shared_.factor[first + k]);
    }
    if (end == depth) __syncthreads();
  }

  /// Multiplies by inv(L^T), or inv(L^H), by substitution. L's diagonal is real. Each entry of the
  /// result goes to `target`, if `keeps(h, col, entry)`. Its row is row_of(h).
  template <class Filter>
  __device__ void solve(const Strided<T>& l, bool conjugates, bool holds_reciprocals,
                        const Strided<T>& target, Filter keeps) {
    const int own_row = threadIdx.x;
    const R diagonal = own_row < l.rows ? real_part(l(own_row, own_row)) : 1;
    Block triangle[blocks_a_side];
    read({l}, 0, triangle);
    __syncthreads();
    if (own_row < side) shared_.scales[own_row] = holds_reciprocals ? diagonal : 1 / diagonal;
    pack(triangle, 0, conjugates);
    __syncthreads();
    Cursor<T> results(target, top(), 0);
#pragma unroll
    for (int own = 0; own < blocks_a_side; ++own) {
      if (top() >= target.rows || 8 * own >= l.cols) break;
      put(negated_[own], shared_.strip);
      __syncwarp();
      if (lane() < 16) solve_row(own, row_in(shared_.strip, top() + lane()));
      __syncwarp();
      const Block solved = take(shared_.strip);
      multiply_add(negated_, solved, shared_.factor[own], own + 1);
      results.next([&](int h, int e, T& entry) {
        const T value = converted<T>(solved.at[h][e]);
        if (keeps(h, col_of(own, e), value)) entry = value;
      });
      negated_[own] = solved;
    }
  }

  /// Once solve() has found X, and all threads have left it: becomes the lower triangle of
  /// `source` - X X^H. That saves X a trip through memory.
  __device__ void pass_on_to(const Strided<T>& source) {
    for_each_in(negated_, 0, [](int /*row*/, int /*col*/, Number& value) {
      value = converted<Number>(converted<T>(value));  // as the other squares will see it
    });
    pack(negated_, 0, true);
    load(source);
    __syncthreads();
    if (top() >= source.rows) return;
#pragma unroll 2
    for (int k = 0; k < blocks_a_side; ++k)
      multiply_add(negated_, take(shared_.factor[k], true), shared_.factor[k], 0, 2 * warp() + 2);
  }

  /// Stores the Cholesky factor of its lower triangle. A bad pivot leaves NaN on the diagonal.
  /// Whatever is above the diagonal stays there, and does no harm.
  __device__ void factor(const Strided<T>& target, bool holds_reciprocals) {
    Cursor<T> results(target, top(), 0);
    put(negated_[0], shared_.strip);
#pragma unroll 1
    for (int own = 0; 8 * own < target.cols; ++own) {
      __syncthreads();
      if (warp() == 0) factor_strip(own, holds_reciprocals);
      __syncthreads();
      const Block finished = take(shared_.factor[0], true);
      // A warp needs only the columns up to its own rows.
      multiply_add(negated_, finished, shared_.factor[0], own + 1, 2 * warp() + 2);
#pragma unroll
      for (int block = 1; block < blocks_a_side; ++block) {
        // As an equality, this would become an index, and take the array out of the registers.
        if ((1 << block & 2 << own) != 0) put(negated_[block], shared_.strip);
      }
      results.next([&](int h, int e, T& entry) {
        if (row_of(h) >= col_of(own, e)) entry = converted<T>(finished.at[h][e]);
      });
    }
  }

 private:
  using Block = Fragment<Number>;
  struct alignas(16) Row {
    Number at[8];
  };

  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ static int top() { return 16 * warp(); }
  __device__ static int col_of(int block, int e) { return 8 * block + 2 * quad_lane() + e; }

  // `blocks` are this warp's, from block `first` on.
  template <int count, class Visitor>
  __device__ static void for_each_in(Block (&blocks)[count], int first, Visitor visit) {
#pragma unroll
    for (int entry = 0; entry < 4 * count; ++entry) {
      const int h = entry / 2 % 2;
      visit(row_of(h), col_of(first + entry / 4, entry % 2), blocks[entry / 4].at[h][entry % 2]);
    }
  }

  template <int count>
  __device__ static void read(const Operand<T>& source, int first, Block (&blocks)[count]) {
    Cursor<T> values(source.entries, top(), 8 * first);
    Fragment<T> stored[count];
#pragma unroll
    for (Fragment<T>& fragment : stored) fragment = values.load();
#pragma unroll
    for (int entry = 0; entry < 4 * count; ++entry) {
      blocks[entry / 4].at[entry / 2 % 2][entry % 2] =
          converted<Number>(stored[entry / 4].at[entry / 2 % 2][entry % 2]);
    }
    if (source.part == Part::Full) return;
    for_each_in(blocks, first, [&](int row, int col, Number& value) {
      if (source.part == Part::Lower ? col > row : col < row) value = {};
    });
  }

  // These two move this warp's rows of eight columns.
  __device__ static void put(const Block& block, Packed<Number>* columns, bool conjugates = false) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      columns[2 * warp() + h].lanes[lane()] = {conjugate(block.at[h][0], conjugates),
                                               conjugate(block.at[h][1], conjugates)};
    }
  }
  __device__ static Block take(const Packed<Number>* columns, bool conjugates = false) {
    const Pair<Number> upper = columns[2 * warp()].lanes[lane()];
    const Pair<Number> lower = columns[2 * warp() + 1].lanes[lane()];
    return {{{conjugate(upper.first, conjugates), conjugate(upper.second, conjugates)},
             {conjugate(lower.first, conjugates), conjugate(lower.second, conjugates)}}};
  }

  template <int count>
  __device__ void pack(const Block (&blocks)[count], int first, bool conjugates) const {
#pragma unroll
    for (int k = 0; k < count; ++k) put(blocks[k], shared_.factor[first + k], conjugates);
  }

  __device__ static Row& row_in(Packed<Number>* columns, int row) {
    return reinterpret_cast<Row*>(columns)[row];
  }

  // From a negated sum. Subtracting keeps a minus off a zero.
  __device__ static Number unknown(Number negated, R scale) { return Number{} - negated * scale; }

  __device__ void solve_row(int own, Row& row) const {
    Row x = row;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const Row& l = row_in(shared_.factor[own], 8 * own + k);
#pragma unroll
      for (int j = 0; j < k; ++j) x.at[k] = minus_product(x.at[k], -x.at[j], l.at[j]);
      x.at[k] = unknown(x.at[k], shared_.scales[8 * own + k]);
    }
    row = x;
  }

  // By one warp, whose first eight lanes have the rows of the strip's diagonal block. Every lane
  // keeps the pivots for itself, so that the next one's root need not wait for an exchange.
  __device__ void factor_strip(int own, bool holds_reciprocals) const {
    const auto own_row = [&](int turn) { return (8 * own + 32 * turn + lane()) % side; };
    Row x[side / 32];
    R pivots[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) pivots[j] = -real_part(row_in(shared_.strip, 8 * own + j).at[j]);
#pragma unroll
    for (int turn = 0; turn < side / 32; ++turn) x[turn] = row_in(shared_.strip, own_row(turn));

    // No cancellation takes a pivot from this size down among the subnormals.
    const R first = -real_part(row_in(shared_.strip, 8 * own + lane() % 8).at[lane() % 8]);
    if (std::is_same_v<R, float> || __any_sync(~0U, first > 0 && first < 0x1p-800)) {
      eliminate(x, pivots, holds_reciprocals, [](R pivot) { return reciprocal_root(pivot); });
    } else {
      eliminate(x, pivots, holds_reciprocals,
                [](R pivot) { return normal_reciprocal_root(pivot); });
    }
#pragma unroll
    for (int turn = 0; turn < side / 32; ++turn) {
#pragma unroll
      for (Number& entry : x[turn].at) entry = conjugate(entry);
      row_in(shared_.factor[0], own_row(turn)) = x[turn];
    }
  }

  template <class Root>
  __device__ static void eliminate(Row (&x)[side / 32], R (&pivots)[8], bool holds_reciprocals,
                                   Root reciprocal_root_of) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const auto scale = static_cast<R>(reciprocal_root_of(pivots[j]));
      const Number unscaled = x[0].at[j];
#pragma unroll
      for (Row& row : x) row.at[j] = unknown(row.at[j], scale);
#pragma unroll
      for (int k = j + 1; k < 8; ++k) {
        const Number l = unknown(from_lane(unscaled, k), scale);
        pivots[k] = real_part(minus_product(Number(pivots[k]), l, conjugate(l)));
#pragma unroll
        for (Row& row : x) row.at[k] = minus_product(row.at[k], -row.at[j], conjugate(l));
      }
      if (lane() == j) x[0].at[j] = holds_reciprocals ? scale : pivots[j] * scale;
    }
  }

  Shared& shared_;
  /// The square with its sign changed, since the tensor cores only add.
  Block negated_[blocks_a_side]{};
};

}  // namespace tilesolve::detail::gpu
