#include "kernels/cuda/residues/routes.hpp"
#include "kernels/residues/reduction.hpp"
#include "kernels/residues/scaling.hpp"

// A thread block takes a few whole rows. It reads them once for their norms, and once more for
// their residues: backwards, so that the cache still has some.

namespace tilesolve::detail::residues::device {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / 32;

/// How a block's threads share its rows. Neighbours take neighbouring addresses.
template <class K, bool transposed>
struct Shape {
  /// Few, so that they stay in the cache, but enough to read whole sectors of a column.
  static constexpr int rows = transposed ? 2 : 8;
  static constexpr int row_threads = threads / rows;
  /// The entries whose bytes a thread stores at once.
  static constexpr int span = transposed || K::parts * K::words > 2 ? 8 : 16;
  static constexpr int lane_distance = transposed ? 1 : rows;  // within a row

  __device__ static int row_of(int thread) {
    return transposed ? thread / row_threads : thread % rows;
  }
  __device__ static int rank_of(int thread) {
    return transposed ? thread % row_threads : thread / rows;
  }
};

struct Conversion {
  Format format;
  Factor factor;
  Records records;
  InnerScaling scaling;
  double limit;
  EntryReductions reductions;
};

/// Some entries of a row, loaded all at once. Those beyond the depth are zero.
template <class K, int count>
struct Entries {
  typename K::Element values[count];
  int exponents[count];

  __device__ Entries(const Factor& factor, const InnerScaling& scaling, Index row, int first,
                     int step, int depth) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int inner = first + i * step;
      values[i] = inner < depth ? entry_of<K>(factor, row, inner) : typename K::Element{};
      exponents[i] = inner < depth ? scaling.at(inner) : 0;
    }
  }
};

template <class K, class S>
__device__ SumOfSquares sum_share_of_row(const Conversion& job, const Factor& factor, Index row) {
  constexpr int batch = 8;
  const int depth = job.format.depth;
  SumOfSquares squares;
  for (int first = S::rank_of(threadIdx.x); first < depth; first += batch * S::row_threads) {
    const Entries<K, batch> entries(factor, job.scaling, row, first, S::row_threads, depth);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
#pragma unroll
      for (const auto part : entries.values[i]) squares.add(part, entries.exponents[i]);
    }
  }
  return squares;
}

/// Merges the shares of each row, and gives its threads its shift.
template <class S>
__device__ Shift shift_of_row(SumOfSquares squares, double limit) {
#pragma unroll
  for (int distance = S::lane_distance; distance < 32; distance *= 2) {
    squares.merge({__shfl_xor_sync(~0U, squares.bin, distance),
                   __shfl_xor_sync(~0U, squares.upper, distance),
                   __shfl_xor_sync(~0U, squares.lower, distance)});
  }
  constexpr int row_lanes = 32 / S::lane_distance;
  constexpr int row_warps = S::row_threads / row_lanes;
  __shared__ alignas(SumOfSquares) std::byte memory[S::rows][warps * sizeof(SumOfSquares)];
  __shared__ Shift shifts[S::rows];
  const int row = S::row_of(threadIdx.x);
  const int rank = S::rank_of(threadIdx.x);
  auto* shares = reinterpret_cast<SumOfSquares*>(memory[row]);
  if (rank % row_lanes == 0) shares[rank / row_lanes] = squares;
  __syncthreads();
  if (rank == 0) {
    for (int warp = 1; warp < row_warps; ++warp) squares.merge(shares[warp]);
    shifts[row] = squares.shift(limit);
  }
  __syncthreads();
  return shifts[row];
}

template <class K, int span>
__device__ void convert_span(const Conversion& job, const Factor& factor, Index row, int first,
                             Shift shift) {
  const Entries<K, span> entries(factor, job.scaling, row, first, 1,
                                 shift == not_finite ? 0 : job.format.depth);
  ScaledEntry<K> scaled[span];
#pragma unroll
  for (int i = 0; i < span; ++i) {
    scaled[i] = scale_entry<K>(entries.values[i], shift + entries.exponents[i],
                               dither_of(factor.first_row + row, first + i));
  }
  std::byte* target = job.records.record(row) + job.format.plane_offset(0) + first;
  for (int plane = 0; plane < job.format.planes(); ++plane, target += job.format.plane_bytes()) {
    const auto residue = [&](int i) { return reduce_entry<K>(scaled[i], job.reductions[plane]); };
    const auto word = [&](int i) {
      return pack_bytes(residue(i), residue(i + 1), residue(i + 2), residue(i + 3));
    };
    if constexpr (span == 8) {
      __stcs(reinterpret_cast<uint2*>(target), {word(0), word(4)});
    } else {
      __stcs(reinterpret_cast<uint4*>(target), {word(0), word(4), word(8), word(12)});
    }
  }
}

template <class K, bool transposed, bool full>
__global__ void __launch_bounds__(threads) convert_kernel(const __grid_constant__ Conversion job) {
  using S = Shape<K, transposed>;
  Factor factor = job.factor;
  __builtin_assume(transposed == (factor.op != Op::NoTrans));
  if constexpr (full) factor.fill = Fill::Full;  // spares most factors a test of each entry
  const Index row = Index{blockIdx.x} * S::rows + S::row_of(threadIdx.x);
  const bool exists = row < factor.rows;
  const Shift shift = shift_of_row<S>(
      exists ? sum_share_of_row<K, S>(job, factor, row) : SumOfSquares{}, job.limit);
  if (!exists) return;

  const int rank = S::rank_of(threadIdx.x);
  if (rank < line_bytes / sizeof(Shift)) {
    reinterpret_cast<Shift*>(job.records.record(row))[rank] =
        rank == 0 ? factor.header_for(shift) : 0;
  }
  for (int first = job.format.plane_bytes() - (rank + 1) * S::span; first >= 0;
       first -= S::row_threads * S::span) {
    convert_span<K, S::span>(job, factor, row, first, shift);
  }
}

template <class K, bool transposed>
void launch_conversion(cudaStream_t stream, const Conversion& job) {
  const Index blocks = pieces_of(job.factor.rows, Shape<K, transposed>::rows);
  const auto kernel = job.factor.fill == Fill::Full ? convert_kernel<K, transposed, true>
                                                    : convert_kernel<K, transposed, false>;
  kernel<<<blocks, threads, 0, stream>>>(job);
  check(cudaGetLastError(), "converting to residues");
}

}  // namespace

void convert(cudaStream_t stream, const Format& format, const Factor& factor,
             const Records& records, const InnerScaling& scaling) {
  validate(format, factor, records);
  if (factor.rows == 0) return;
  const Conversion job{
      format, factor, records, scaling, squared_norm_limit(format), moduli_of(format).entries};
  with_kind(format, [&]<class K>() {
    if (factor.op == Op::NoTrans) {
      launch_conversion<K, false>(stream, job);
    } else {
      launch_conversion<K, true>(stream, job);
    }
  });
}

}  // namespace tilesolve::detail::residues::device
