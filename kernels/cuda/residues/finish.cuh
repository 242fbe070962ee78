#pragma once

#include "kernels/cuda/residues/parking.cuh"
#include "kernels/residues/reconstruction.hpp"

// From a parked piece to C. A warp takes one strip at a time: 32 rows of one group of columns.
//
// Double-precision instructions share a pipe with the tensor cores, and starve while those are
// busy. So the usual update, C += +-A B^T, has none: it leaves its one sum to the L2 cache.

namespace tilesolve::detail::residues::device {

inline constexpr int group_strips = piece_rows / 32;
inline constexpr int piece_strips = groups * group_strips;

/// A piece's place in C, and its rows' and columns' shifts. It lies in shared memory.
struct Frame {
  int first_row;
  int first_col;
  int rows;
  int cols;
  Shift row_shifts[piece_rows];
  Shift col_shifts[piece_cols];

  template <int threads>
  __device__ void load(const Records& a, const Records& b, int row, int col, int thread) {
    if (thread == 0) {
      first_row = row;
      first_col = col;
      rows = min(piece_rows, static_cast<int>(a.rows) - row);
      cols = min(piece_cols, static_cast<int>(b.rows) - col);
    }
#pragma unroll
    for (int i = thread; i < piece_rows; i += threads) {
      row_shifts[i] = row + i < a.rows ? shift_of(a, row + i) : 0;
    }
#pragma unroll
    for (int j = thread; j < piece_cols; j += threads) {
      col_shifts[j] = col + j < b.rows ? shift_of(b, col + j) : 0;
    }
  }
};

/// One lane's row of a strip. Columns count from the piece's first.
template <class K>
class StripRow {
 public:
  __device__ StripRow(const Update<K>& update, const Frame& frame, ParkedPiece parked, int strip)
      : update_(update),
        frame_(frame),
        parked_(parked),
        group_(strip / group_strips),
        row_(strip % group_strips * 32 + threadIdx.x % 32),
        diagonal_(frame.first_row + row_ - frame.first_col),
        begin_(update.fill == Fill::Upper ? diagonal_ : 0),
        end_(update.fill == Fill::Lower ? min(frame.cols, diagonal_ + 1) : frame.cols) {
    if (row_ >= frame.rows) end_ = 0;
  }

  __device__ void prefetch() const {
    const int lane = row_ % 32;
    parked_.prefetch(group_, row_ - lane, lane);
    const int col = column_of(group_, lane % group_cols);
    if (update_.reads && !adds_in_cache() && is_touched(col)) hopper::prefetch(entry(col));
  }

  __device__ void finish() const {
#pragma unroll 1
    for (int first = 0; first < group_cols; first += batch) finish_batch(first);
  }

 private:
  using Real = typename K::Real;
  using Element = typename K::Element;
  using Integers = typename Update<K>::Integers;

  static constexpr bool has_doubles = std::is_same_v<Real, double>;
  /// The columns whose residues the registers hold at once.
  static constexpr int batch = K::planes > 16 ? 4 : 8;
  static constexpr int quads = (K::planes + 3) / 4;
  /// With no larger shifts, an entry of the product is zero or normal.
  static constexpr unsigned ordinary_shifts = 800;

  /// A batch's columns, and this row's entries of C in them.
  struct Columns {
    int first;
    Element* first_entry;
    Index ldc;

    __device__ int operator[](int i) const { return first + column_of(0, i); }
    __device__ Real* parts(int i) const { return first_entry[column_of(0, i) * ldc].data(); }
  };

  __device__ Shift shifts(int col) const {
    return frame_.row_shifts[row_] + frame_.col_shifts[col];
  }

  __device__ bool is_touched(int col) const { return col >= begin_ && col < end_; }

  __device__ bool adds_in_cache() const { return has_doubles && update_.only_adds; }

  __device__ Element* entry(int col) const {
    return update_.c + (frame_.first_row + row_) + (frame_.first_col + col) * update_.ldc;
  }

  /// Planes beyond the format's are read all the same, and have no weight.
  __device__ void load_residues(int first, EntryResidues<K> (&residues)[batch]) const {
    const std::byte* from = parked_.at(group_, 0, row_) + first;
    Word words[batch / 4][4 * quads] = {};
#pragma unroll
    for (int plane = 0; plane < K::planes; ++plane, from += ParkedPiece::plane_distance) {
      if constexpr (batch == 4) {
        words[0][plane] = __ldcs(reinterpret_cast<const Word*>(from));
      } else {
        const uint2 both = __ldcs(reinterpret_cast<const uint2*>(from));
        words[0][plane] = both.x;
        words[1][plane] = both.y;
      }
    }
    // Each square of four planes by four columns is transposed.
#pragma unroll
    for (int i = 0; i < batch; ++i) {
#pragma unroll
      for (int quad = 0; quad < quads; ++quad) {
        const Word* four = &words[i / 4][4 * quad];
        const int pairs = i % 4 < 2 ? 0x5140 : 0x7362;
        residues[i][quad] =
            __byte_perm(__byte_perm(four[0], four[1], pairs), __byte_perm(four[2], four[3], pairs),
                        i % 2 == 0 ? 0x5410 : 0x7632);
      }
    }
  }

  __device__ void finish_batch(int first) const {
    const Columns cols{column_of(group_, first), entry(column_of(group_, first)), update_.ldc};
    EntryResidues<K> residues[batch];
    load_residues(first, residues);
    Element old[batch] = {};
    if constexpr (!has_doubles) load_old(cols, old);  // early, to hide its latency

    // Rolled, or the weights of both parts would be kept in registers.
    Integers integers[batch];
#pragma unroll 1
    for (int part = 0; part < K::parts; ++part) {
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        integers[i][0] = integers[i][K::parts - 1];
        integers[i][K::parts - 1] = reconstruct<K>(residues[i], update_.crt, part);
      }
    }

    if constexpr (has_doubles) {
      if (adds_in_cache() && are_ordinary(cols)) return add_in_cache(cols, integers);
      load_old(cols, old);
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const Element result =
          update_.updated(old[i], integers[i], shifts(cols[i]), cols[i] == diagonal_);
#pragma unroll
      for (int part = 0; part < K::parts; ++part) {
        hopper::store_if(is_touched(cols[i]), cols.parts(i) + part, result[part]);
      }
    }
  }

  __device__ void load_old(const Columns& cols, Element (&old)[batch]) const {
#pragma unroll
    for (int i = 0; i < batch; ++i) {
#pragma unroll
      for (int part = 0; part < K::parts; ++part) {
        if (update_.reads && is_touched(cols[i])) old[i][part] = __ldcs(cols.parts(i) + part);
      }
    }
  }

  /// Whether unscaling only changes exponents, and no imaginary part may have to be cleared.
  __device__ bool are_ordinary(const Columns& cols) const {
    bool all = true;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      all &= shifts(cols[i]) + ordinary_shifts <= 2 * ordinary_shifts;
      all &= K::parts == 1 || cols[i] != diagonal_;
    }
    return all;
  }

  __device__ void add_in_cache(const Columns& cols, const Integers (&integers)[batch]) const {
    const Word sign = __double2hiint(update_.alpha[0]) & 0x80000000;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
#pragma unroll
      for (int part = 0; part < K::parts; ++part) {
        hopper::add_if(is_touched(cols[i]), cols.parts(i) + part,
                       unscaled(integers[i][part], shifts(cols[i]), sign));
      }
    }
  }

  /// For ordinary shifts, by integer instructions.
  __device__ static double unscaled(Scaled<double> x, Shift shifts, Word sign) {
    const Word high = __double2hiint(x.value);
    return __hiloint2double((high == 0 ? 0 : high + ((x.exponent - shifts) << 20)) ^ sign,
                            __double2loint(x.value));
  }

  const Update<K>& update_;
  const Frame& frame_;
  ParkedPiece parked_;
  int group_;
  int row_;
  int diagonal_;  // the column where this row meets it
  int begin_;
  int end_;
};

}  // namespace tilesolve::detail::residues::device
