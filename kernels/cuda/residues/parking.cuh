#pragma once

#include "kernels/cuda/residues/hopper.cuh"
#include "kernels/residues/reduction.hpp"

// A thread block's piece of C has too many residues for the chip, so they are parked in the
// workspace, one plane at a time, until all are there.
//
// They lie by group of columns, then by plane, then by row. A group is eight columns that one
// thread sums, so parking needs no exchange between threads, and both sides are coalesced.

namespace tilesolve::detail::residues::device {

/// The sums fill half of a multiprocessor's registers.
inline constexpr int piece_rows = 128;
inline constexpr int piece_cols = 256;

inline constexpr int group_cols = 8;
inline constexpr int groups = piece_cols / group_cols;

constexpr int column_of(int group, int i) {
  return group / 4 * 32 + i / 2 * 8 + group % 4 * 2 + i % 2;
}

class ParkedPiece {
 public:
  static constexpr int plane_distance = piece_rows * group_cols;

  static constexpr Index bytes(int planes) { return Index{planes} * piece_rows * piece_cols; }

  __device__ ParkedPiece(std::byte* data, int planes) : data_(data), planes_(planes) {}

  /// A row's eight bytes. Rows r and r + 8 are neighbours, since one thread sums both.
  __device__ std::byte* at(int group, int plane, int row) const {
    const int place = row / 16 * 16 + row % 8 * 2 + row / 8 % 2;
    return data_ + (group * planes_ + plane) * plane_distance + place * group_cols;
  }

  /// For each of the 256 threads that hold the sums.
  __device__ void park(int plane, const hopper::Accumulators& sums, SumReduction reduction,
                       int thread) const {
    const auto word = [&](int i) {
      return pack_bytes(reduce_sum(sums[i], reduction), reduce_sum(sums[i + 1], reduction),
                        reduce_sum(sums[i + 4], reduction), reduce_sum(sums[i + 5], reduction));
    };
    std::byte* to = at(thread % 4, plane, thread / 32 * 16 + thread % 32 / 4);
#pragma unroll
    for (int i = 0; i < 128; i += 16, to += 4 * planes_ * plane_distance) {
      __stcg(reinterpret_cast<uint4*>(to), {word(i), word(i + 8), word(i + 2), word(i + 10)});
    }
  }

  /// For each lane of a warp: fetches 32 rows of a group into the L2 cache.
  __device__ void prefetch(int group, int first_row, int lane) const {
    for (int plane = lane / 2; plane < planes_; plane += 16) {
      hopper::prefetch(at(group, plane, first_row + lane % 2 * 16));
    }
  }

 private:
  std::byte* data_;
  int planes_;
};

}  // namespace tilesolve::detail::residues::device
