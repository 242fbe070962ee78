#pragma once

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/tensor_kernels.hpp"

// One square of a matrix, in the registers of a thread block: 16 rows to a warp. The kernels that
// work square by square are made of its three steps: subtract_product, solve and factor.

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

/// A square in memory, of which only `part` counts.
template <class T>
struct Operand {
  Strided<T> entries;
  Part part = Part::Full;
};

template <class T, class Number>
class Square {
 public:
  static constexpr int side = square_side(!is_real<T>);
  static constexpr int threads = 32 * side / 16;
  static constexpr int blocks_a_side = side / 8;

  struct Shared {
    /// The right factor of a product: the transpose of a square S, negated. Block [k][n] is made
    /// of S's rows 8 n and on, and its columns 8 k and on. A triangle's diagonal blocks are as
    /// substitute() wants them.
    Packed<Number> factor[blocks_a_side][blocks_a_side];
    /// Eight columns on their way to being factored.
    Packed<Number> strip[blocks_a_side];
  };

  /// It begins as zeros. The last Square's threads must have left `shared`.
  __device__ explicit Square(Shared& shared) : shared_(shared) {}

  __device__ void load(const Operand<T>& source) { read(source, 0, sums_); }

  /// Calls `visit(row, col, value)` for each of this thread's entries within `shape`.
  template <class Visitor>
  __device__ void for_each(const Strided<T>& shape, Visitor visit) {
    for_each_in(sums_, 0, [&](int row, int col, Number& value) {
      if (row < shape.rows && col < shape.cols) visit(row, col, value);
    });
  }

  /// Stores the entries for which `is_kept(row, col)`.
  template <class Filter>
  __device__ void store(const Strided<T>& target, Filter is_kept) const {
    Cursor<T> results(target, top(), 0);
#pragma unroll
    for (int block = 0; block < blocks_a_side; ++block) {
      results.next([&](int h, int e, T& entry) {
        if (is_kept(row_of(h), col_of(block, e))) entry = converted<T>(sums_[block].at[h][e]);
      });
    }
  }
  __device__ void store(const Strided<T>& target) const {
    store(target, [](int /*row*/, int /*col*/) { return true; });
  }

  /// Subtracts left right^T, or left right^H. It goes by halves, which take turns in shared memory,
  /// so that one can be written while slower warps still read the other.
  __device__ void subtract_product(const Operand<T>& left, const Operand<T>& right,
                                   bool conjugates) {
    constexpr int depth = blocks_a_side / 2;
#pragma unroll 1
    for (int first = 0; first < blocks_a_side; first += depth) {
      Block ours[depth];
      Block theirs[depth];
      read(right, first, theirs);
      read(left, first, ours);
      pack(theirs, first, [&](int, int, Number value) { return -conjugated(value, conjugates); });
      __syncthreads();
      if (top() >= left.entries.rows || 8 * first >= left.entries.cols) continue;
#pragma unroll
      for (int k = 0; k < depth; ++k) multiply_add(sums_, ours[k], shared_.factor[first + k]);
    }
  }

  /// Multiplies by inv(L^T), or inv(L^H), by substitution. L's diagonal is real.
  __device__ void solve(const Strided<T>& l, bool conjugates, bool holds_reciprocals, int rows) {
    Block triangle[blocks_a_side];
    read({l, Part::Lower}, 0, triangle);
    RealOf<Number> scales[2]{};
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      if (row_of(h) >= l.rows) continue;
      const RealOf<Number> entry = real_part(l(row_of(h), row_of(h)));
      scales[h] = holds_reciprocals ? entry : 1 / entry;
    }
    __syncthreads();
    pack(triangle, 0, [&](int h, int col, Number value) {
      return col == row_of(h) ? Number(scales[h]) : -conjugated(value, conjugates);
    });
    __syncthreads();
#pragma unroll
    for (int own = 0; own < blocks_a_side; ++own) {
      if (top() >= rows || 8 * own >= l.cols) break;
      substitute(sums_[own], shared_.factor[own][own]);
      const Block solved = sums_[own];
      if (own + 1 < blocks_a_side) multiply_add(sums_, solved, shared_.factor[own], own + 1);
    }
  }

  /// Stores the Cholesky factor of its lower triangle. A bad pivot leaves NaN on the diagonal.
  /// Each step finishes the eight columns in sums_[0], and the others then move up.
  __device__ void factor(const Strided<T>& target, bool holds_reciprocals) {
#pragma unroll 1
    for (int own = 0; 8 * own < target.cols; ++own) {
#pragma unroll
      for (int h = 0; h < 2; ++h)
        shared_.strip[2 * warp() + h].lanes[lane()] = {sums_[0].at[h][0], sums_[0].at[h][1]};
      __syncthreads();
      if (32 * warp() < side) finish_strip(own, target, holds_reciprocals);
      __syncthreads();
      Block finished;
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        const Pair<Number> pair = shared_.factor[0][2 * warp() + h].lanes[lane()];
        finished.at[h][0] = -conjugated(pair.first);
        finished.at[h][1] = -conjugated(pair.second);
      }
#pragma unroll
      for (int block = 1; block < blocks_a_side; ++block) sums_[block - 1] = sums_[block];
      // A warp needs only the columns up to its own rows.
      multiply_add(sums_, finished, &shared_.factor[0][own + 1], 0, 2 * warp() + 1 - own);
    }
  }

 private:
  using Block = Fragment<Number>;

  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ static int top() { return 16 * warp(); }
  __device__ static int row_of(int h) { return top() + 8 * h + quad(); }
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

  // Puts `changed(h, col, value)` of each entry into the right factor.
  template <int count, class Change>
  __device__ void pack(const Block (&blocks)[count], int first, Change changed) const {
#pragma unroll
    for (int block = 0; block < count; ++block) {
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        shared_.factor[first + block][2 * warp() + h].lanes[lane()] = {
            changed(h, col_of(first + block, 0), blocks[block].at[h][0]),
            changed(h, col_of(first + block, 1), blocks[block].at[h][1])};
      }
    }
  }

  // Row `row` of eight columns, which is four neighbouring pairs.
  __device__ static Number* row_in(Packed<Number>* columns, int row) {
    return &columns[row / 8].lanes[row % 8 * 4].first;
  }

  // A thread solves one row with the strip's 8 x 8 diagonal block. Each eight lanes factor that
  // block for themselves, a row to a lane, which is quicker than waiting for one warp to do it.
  __device__ void finish_strip(int own, const Strided<T>& target, bool holds_reciprocals) const {
    const int row = min(static_cast<int>(threadIdx.x), side - 1);
    Number l[8];
    Number x[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      l[j] = row_in(shared_.strip, 8 * own + lane() % 8)[j];
      x[j] = row_in(shared_.strip, row)[j];
    }
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const RealOf<Number> scale = reciprocal_root(from_lane(real_part(l[j]), j, 8));
      x[j] = x[j] * scale;
      const Number own_entry = l[j] * scale;
#pragma unroll
      for (int k = j + 1; k < 8; ++k) {
        const Number multiplier = conjugated(from_lane(l[j], k, 8) * scale);
        l[k] = minus_product(l[k], own_entry, multiplier);
        x[k] = minus_product(x[k], x[j], multiplier);
      }
      if (row == 8 * own + j) x[j] = holds_reciprocals ? scale : real_part(x[j]);
    }
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const int col = 8 * own + j;
      row_in(shared_.factor[0], row)[j] = row > col ? -conjugated(x[j]) : Number{};
      if (row >= col && row < target.rows) target(row, col) = converted<T>(x[j]);
    }
  }

  Shared& shared_;
  Block sums_[blocks_a_side]{};
};

}  // namespace tilesolve::detail::gpu
